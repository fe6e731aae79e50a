// Runs the scenarios of the named files in this process, and prints one line of JSON for each.
import { openDevice } from 'kernelpact';
import { simulatedGpu } from 'kernelpact/testing';

for (const file of process.argv.slice(2)) {
  const { scenarios } = await import(`./${file}.js`);
  for (const [name, scenario] of Object.entries(scenarios)) {
    const opened = [];
    const open = async (selector = 'gpu:0', options = {}) => {
      opened.push(await openDevice(selector, options));
      return opened.at(-1);
    };
    const gpus = [simulatedGpu(0), simulatedGpu(1)];
    const began = performance.now();
    const error = await scenario({ open, gpu: gpus[0], gpus }).catch((thrown) => thrown.stack);
    for (const gpu of gpus) gpu.reset();
    await Promise.all(opened.map((device) => device.dispose()));
    console.log(
      JSON.stringify({ name, error, milliseconds: Math.round(performance.now() - began) }),
    );
  }
}
