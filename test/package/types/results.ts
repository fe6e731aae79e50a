// A library that emits declarations must be able to name whatever a call gives it.
import * as main from 'kernelpact';
import * as inference from 'kernelpact/inference';
import * as testing from 'kernelpact/testing';

export const devices = await main.listDevices();
export const device = await main.openDevice();
export const contract = await main.readContract('');
export const artifact = await main.readArtifact('');
export const bundle = await main.compileBundle('', { targets: [] });
export const cacheStats = main.compileCacheStats();
export const made = main.elementwise({ inputs: { x: 'f32' }, output: 'f32', expression: 'x' });
export const kernel = await device.compile(made.source, made.contract);
export const buffer = await device.upload(new Float32Array(1));
export const mapping = await buffer.map('read');
export const event = device.createStream().record();
export const sequence = device.createSequence();
export const step = sequence.launch(kernel, { x: buffer, out: buffer, n: 1 });
export const download = sequence.download(buffer);

using scratch = device.alloc('u8', 1);
export const bytes = await scratch.read();

export const budget = device.memory.createBudget(1);
export const memoryStats = budget.stats();
export const reservation = await budget.reserve(1);
export const lease = await budget.lease('', { peakBytes: 1, load: () => buffer });
export const pin = lease.pin();

export const executor = await main.createExecutor({
  bytes: (_item: number) => 1,
  encode: (items) => items,
  run: (items) => items,
  decode: (items) => items,
});
export const jobResult = await executor.run([]);
export const executorStats = executor.stats();

export const verifier = testing.createVerifier();
export const report = await testing.verifyKernel({ source: '' }, contract);
export const simulatorStats = testing.simulatedGpu(0).stats();

export const operators = await inference.loadOperators(device);
export const weights = await inference.openWeights('');
export const encoder = await inference.loadEncoder(device, '');
export const tokens = encoder.tokenize('');
export const slot = encoder.createSlot({ maxTexts: 1, maxTokens: 1 });
