// Usage: embed.js DEVICE MODEL TEXT... Prints the texts' vectors, as JSON.
import { openDevice } from 'kernelpact';
import { loadEncoder } from 'kernelpact/inference';

const [selector, model, ...texts] = process.argv.slice(2);
const device = await openDevice(selector);
const encoder = await loadEncoder(device, model);
const vectors = await encoder.embed(texts);
console.log(JSON.stringify(vectors.map((vector) => Array.from(vector))));
await device.dispose();
