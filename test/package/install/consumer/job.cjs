// A user's program that needs every kind of file in the package. It prints what it computed.
// It is given its modules, so that each entry point can load them in its own way.

const source = `
  __global__ void saxpy(float a, const float* x, float* y, unsigned n) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = a * x[i] + y[i];
  }`;

const definition = {
  entry: 'saxpy',
  args: [
    { name: 'a', type: 'f32' },
    { name: 'x', type: 'f32', access: 'read', length: 'n' },
    { name: 'y', type: 'f32', access: 'readwrite', length: 'n' },
    { name: 'n', type: 'u32' },
  ],
  block: [256],
  grid: ['cdiv(n, 256)'],
};

/** Needs the addon and the prelude and, for a GPU, the compiler's child. */
async function saxpy({ defineContract, openDevice }, selector) {
  const device = await openDevice(selector);
  const kernel = await device.compile(source, defineContract(definition));
  const x = await device.upload(Float32Array.of(1, 2, 3));
  const y = device.alloc('f32', 3);
  kernel.launch({ a: 2, x, y, n: 3 });
  const result = { values: [...(await y.read())] };
  try {
    kernel.launch({ a: 2, x, y, n: 4 });
  } catch (error) {
    result.refused = error.violations.map(({ rule }) => rule);
  }
  await device.dispose();
  return result;
}

/** Needs the operators' binaries. */
async function softmax({ openDevice }, { loadOperators }) {
  const device = await openDevice('host');
  const operators = await loadOperators(device);
  const x = await device.upload(Float32Array.of(0, Math.log(3)));
  operators.softmax({ x, out: x, rows: 1, width: 2 });
  const values = [...(await x.read())];
  await device.dispose();
  return values;
}

/** Needs the verifier's child. */
async function rulesBrokenByOverrun({ verifyKernel }) {
  const overrunning = { source: source.replace('i < n', 'i <= n') };
  const options = { device: 'host', args: { a: 1, n: 5 } };
  const { violations } = await verifyKernel(overrunning, definition, options);
  return violations.map(({ rule }) => rule);
}

module.exports = async function job(core, testing, inference, threads) {
  const { isMainThread, parentPort, Worker } = threads;
  if (!isMainThread) return parentPort.postMessage(await saxpy(core, 'host'));
  const simulated = (await core.listDevices()).filter((device) => device.simulated);
  const results = {
    simulated: simulated.map(({ kind }) => kind),
    host: await saxpy(core, 'host'),
    gpu: await saxpy(core, 'amd'),
    worker: await new Promise((resolve) => new Worker(process.argv[1]).once('message', resolve)),
    softmax: await softmax(core, inference),
    overrun: await rulesBrokenByOverrun(testing),
  };
  console.log(JSON.stringify(results));
};
