import { defineContract, type Job, KernelpactError } from 'kernelpact';

export const doubleContract = defineContract({
  entry: 'twice',
  args: [
    { name: 'x', type: 'f32', access: 'readwrite', length: 'n' },
    { name: 'n', type: 'u32' },
  ],
  block: [64],
  grid: ['cdiv(n, 64)'],
});

export const doubleSource = `
extern "C" __global__ void twice(float* x, unsigned n) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] *= 2;
}`;

type Echo = Job<number, number, Float64Array, Float64Array, unknown>;

/** Sends numbers to the device and back. */
export const echo: Echo = {
  label: 'echo',
  bytes: () => 8,
  encode: (items) => Float64Array.from(items),
  run: async (data, slot) => slot.download(await slot.upload(data)),
  decode: (result) => result,
};

/** `echo`, with something to do first in each batch. */
export function echoAfter(before: (...args: Parameters<Echo['run']>) => unknown): Echo {
  return {
    ...echo,
    run: async (data, slot) => {
      await before(data, slot);
      return echo.run(data, slot);
    },
  };
}

export const range = (length, from = 0) => Array.from({ length }, (_, index) => from + index);

/** Each item's output, or its error's code or message. */
export const outcomes = ({ results }) =>
  results.map((one) =>
    one.status === 'fulfilled' ? one.value : (one.reason.code ?? one.reason.message),
  );

export const spansOf = ({ report }) =>
  report.batches.map(({ start, end }) => [start, end]).sort(([a], [b]) => a - b);

export const failure = (code) => new KernelpactError(code, `a ${code} failure`);

export function gate() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { open, opened };
}
