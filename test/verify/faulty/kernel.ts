// Each kernel is a template: `name<true>` has one mistake, and `name<false>` is its correct twin.

export const scalar = (name, type = 'u32', more = {}) => ({ name, type, ...more });
const buffer =
  (access) =>
  (name, length: string | number = 'n', type = 'f32', more = {}) => ({
    name,
    type,
    access,
    length,
    ...more,
  });
export const read = buffer('read');
export const write = buffer('write');
export const readwrite = buffer('readwrite');

export const n = scalar('n');
export const perElement = { block: [128], grid: ['cdiv(n, 128)'] };
export const oneBlock = { block: [128], grid: [1] };
export const perCell = { block: [16, 8], grid: ['cdiv(cols, 16)', 'cdiv(rows, 8)'] };

export const times = (length, element) => Array.from({ length }, (_, index) => element(index));
export const sum = (values) => values.reduce((a, b) => a + b, 0);

export const prologue = `
#include <stdint.h>
#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)
#define ROW (blockIdx.y * blockDim.y + threadIdx.y)
#define KERNEL template <bool Wrong> __global__ void
`;

export interface FaultyKernel {
  mistake: string;
  /** From the kernel's name on. */
  code: string;
  contract: object;
  options?: object;
  /** What the simulator must report first. */
  finds: { rule: string; arg?: string };
  /** Where guards and poison tell it by another rule. */
  ruleOnHost?: string;
  /** The only wave size on which it is a mistake. */
  waveSize?: number;
  /** Why guards and poison cannot be relied on to show it. */
  hiddenOnHost?: string;
}
