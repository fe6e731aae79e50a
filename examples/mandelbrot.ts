// Draws the Mandelbrot set on the best device present, checks it against JavaScript, saves it as a
// PNG, and then makes one wrong launch.
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { ContractError, defineContract, openDevice } from 'kernelpact';
import { PNG } from 'pngjs';

const [width, height, limit] = [960, 640, 200];
const output = process.argv[2] ?? 'out/mandelbrot.png';

// Fixed point, so that every device and the check below agree to the last pixel.
const one = 2 ** 24;

const source = `
  #include <hip/hip_runtime.h>
  #include <stdint.h>

  __global__ void mandelbrot(uint16_t* steps, uint32_t width, uint32_t height, uint16_t limit) {
    const uint32_t column = blockIdx.x * blockDim.x + threadIdx.x;
    const uint32_t row = blockIdx.y * blockDim.y + threadIdx.y;
    if (column >= width || row >= height) return;

    const int64_t pixel = 3 * ONE / width;
    const int64_t cx = column * pixel - 2 * ONE, cy = row * pixel - ONE;
    int64_t x = 0, y = 0;
    uint16_t step = 0;
    for (; step < limit && x * x + y * y <= 4LL * ONE * ONE; ++step) {
      const int64_t nextX = (x * x - y * y) / ONE + cx;
      y = 2 * x * y / ONE + cy;
      x = nextX;
    }
    steps[row * width + column] = step;
  }`;

const contract = defineContract({
  entry: 'mandelbrot',
  args: [
    { name: 'steps', type: 'u16', access: 'write', length: 'width * height' },
    { name: 'width', type: 'u32' },
    { name: 'height', type: 'u32' },
    { name: 'limit', type: 'u16' },
  ],
  block: [16, 16],
  grid: ['cdiv(width, 16)', 'cdiv(height, 16)'],
});

function expectedSteps(column: number, row: number): number {
  const pixel = Math.trunc((3 * one) / width);
  const [cx, cy] = [column * pixel - 2 * one, row * pixel - one];
  let [x, y, step] = [0, 0, 0];
  for (; step < limit && x * x + y * y <= 4 * one * one; step++) {
    const nextX = Math.trunc((x * x - y * y) / one) + cx;
    y = Math.trunc((2 * x * y) / one) + cy;
    x = nextX;
  }
  return step;
}

function toPng(steps: Uint16Array): Buffer {
  const image = new PNG({ width, height });
  for (const [index, step] of steps.entries()) {
    const glow = step === limit ? 0 : Math.sqrt(step / limit);
    image.data.set([255 * glow, 255 * glow ** 2, 255 * Math.sin(Math.PI * glow), 255], 4 * index);
  }
  return PNG.sync.write(image);
}

await using device = await openDevice('auto');
console.log(`Device: ${device.info.name} (${device.info.target})`);
if (device.info.fallbackReason)
  console.log('There is no GPU, so the kernel runs on the CPU cores.');

using kernel = await device.compile(source, contract, { defines: { ONE: one } });
using steps = device.alloc('u16', width * height);
kernel.launch({ steps, width, height, limit });
const result = await steps.read();

const wrong = result.filter((step, i) => step !== expectedSteps(i % width, Math.floor(i / width)));
if (wrong.length > 0) throw new Error(`${wrong.length} pixels differ from JavaScript's`);
await mkdir(dirname(output), { recursive: true });
await writeFile(output, toPng(result));
console.log(`All ${result.length} pixels match JavaScript's. Saved ${output}.`);

console.log('\nNow a wrong launch: twice the height in the same buffer, and too great a limit.');
try {
  kernel.launch({ steps, width, height: 2 * height, limit: 100_000 });
  throw new Error('The wrong launch was accepted');
} catch (error) {
  if (!(error instanceof ContractError)) throw error;
  console.log(error.message);
}
