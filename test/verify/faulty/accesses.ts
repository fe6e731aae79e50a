// Kernels that touch the wrong memory. No reference is needed to tell.
import {
  type FaultyKernel,
  n,
  oneBlock,
  perCell,
  perElement,
  read,
  readwrite,
  scalar,
  write,
} from './kernel.js';

const [rows, cols] = [scalar('rows'), scalar('cols')];
const map = { args: [read('x'), write('y'), n], ...perElement };
const outside = (arg?: string) => ({ rule: 'out-of-bounds', arg });

export const accessMistakes: FaultyKernel[] = [
  {
    mistake: '<= for <',
    code: `fence_post(float* y, uint32_t n) {
      if (Wrong ? INDEX <= n : INDEX < n) y[INDEX] = 1;
    }`,
    contract: { args: [write('y'), n], ...perElement },
    finds: outside('y'),
  },
  {
    mistake: 'no bounds check',
    code: `unchecked(const float* x, float* y, uint32_t n) {
      if (Wrong || INDEX < n) y[INDEX] = 2 * x[INDEX];
    }`,
    contract: map,
    finds: outside('x'),
  },
  {
    mistake: 'reads one element too far',
    code: `forward_difference(const float* x, float* y, uint32_t n) {
      if (INDEX < n) y[INDEX] = Wrong || INDEX + 1 < n ? x[INDEX + 1] - x[INDEX] : 0;
    }`,
    contract: map,
    finds: outside('x'),
  },
  {
    mistake: 'reads before the start',
    code: `backward_difference(const float* x, float* y, uint32_t n) {
      const int i = INDEX;
      if (i < n) y[i] = Wrong || i > 0 ? x[i] - x[i - 1] : 0;
    }`,
    contract: map,
    finds: outside('x'),
  },
  {
    mistake: 'mirrors around n, not n - 1',
    code: `reverse(const float* x, float* y, uint32_t n) {
      if (INDEX < n) y[n - INDEX - (Wrong ? 0 : 1)] = x[INDEX];
    }`,
    contract: map,
    finds: outside('y'),
  },
  {
    mistake: 'the wrong stride',
    code: `transpose(const float* x, float* y, uint32_t rows, uint32_t cols) {
      if (ROW < rows && INDEX < cols) y[INDEX * (Wrong ? cols : rows) + ROW] = x[ROW * cols + INDEX];
    }`,
    contract: {
      args: [read('x', 'rows * cols'), write('y', 'rows * cols'), rows, cols],
      ...perCell,
    },
    finds: outside('y'),
    // It overruns a wide matrix and leaves a tall one unfinished. The host's cases meet that first.
    ruleOnHost: 'unwritten',
  },
  {
    mistake: 'checks one dimension of two',
    code: `add_row(const float* row, float* y, uint32_t rows, uint32_t cols) {
      if (INDEX < cols && (Wrong || ROW < rows)) y[ROW * cols + INDEX] += row[INDEX];
    }`,
    contract: {
      args: [read('row', 'cols'), readwrite('y', 'rows * cols'), rows, cols],
      ...perCell,
    },
    finds: outside('y'),
  },
  {
    mistake: 'a vector store runs past the tail',
    code: `fill_by_four(float* y, uint32_t n) {
      const uint32_t i = 4 * INDEX;
      if (Wrong ? i < n : i + 3 < n) *reinterpret_cast<float4*>(y + i) = make_float4(1, 1, 1, 1);
      else for (uint32_t j = i; j < n; ++j) y[j] = 1;
    }`,
    contract: {
      args: [write('y', 'n', 'f32', { align: 16 }), n],
      block: [64],
      grid: ['cdiv(n, 256)'],
    },
    finds: outside('y'),
  },
  {
    mistake: 'counts bytes as elements',
    code: `clear(uint16_t* y, uint32_t n) {
      for (uint32_t i = threadIdx.x; i < n * (Wrong ? sizeof *y : 1); i += blockDim.x) y[i] = 0;
    }`,
    contract: { args: [write('y', 'n', 'u16'), n], ...oneBlock },
    finds: outside('y'),
  },
  {
    mistake: 'a signed byte as an index',
    code: `histogram(const uint8_t* text, uint32_t* counts, uint32_t n) {
      if (INDEX < n) atomicAdd(&counts[Wrong ? int(int8_t(text[INDEX])) : int(text[INDEX])], 1u);
    }`,
    contract: {
      args: [read('text', 'n', 'u8'), readwrite('counts', 256, 'u32'), n],
      ...perElement,
    },
    finds: outside('counts'),
  },
  {
    mistake: 'takes indices to count from 1',
    code: `gather(const float* table, const int32_t* ids, float* y, uint32_t rows, uint32_t n) {
      if (INDEX < n) y[INDEX] = table[ids[INDEX] - (Wrong ? 1 : 0)];
    }`,
    contract: {
      args: [read('table', 'rows'), read('ids', 'n', 'i32'), write('y'), rows, n],
      ...perElement,
    },
    options: { indices: { ids: 'rows' } },
    finds: outside('table'),
  },
  {
    mistake: 'a 32-bit offset overflows',
    code: `row_starts(const uint8_t* x, uint8_t* y, int32_t stride, uint32_t n) {
      const int64_t offset = Wrong ? int32_t(INDEX * stride) : int64_t(INDEX) * stride;
      if (INDEX < n) y[INDEX] = x[offset];
    }`,
    contract: {
      args: [
        read('x', '(n - 1) * stride + 1', 'u8'),
        write('y', 'n', 'u8'),
        scalar('stride', 'i32'),
        n,
      ],
      ...perElement,
    },
    options: { args: { stride: 2 ** 30, n: 3 } },
    finds: outside('x'),
    hiddenOnHost: 'it lands far beyond the guard',
  },
  {
    mistake: 'n - 1 wraps round at 0',
    code: `last_or_zero(const float* x, float* y, uint32_t n) {
      if (threadIdx.x == 0) *y = Wrong || n > 0 ? x[n - 1] : 0;
    }`,
    contract: { args: [read('x'), write('y', 1), n], ...oneBlock },
    finds: outside('x'),
    hiddenOnHost: 'it lands far beyond the guard',
  },
  {
    mistake: 'strays a long way, towards its neighbours',
    code: `second_plane(const float* x, const float* z, float* y, uint32_t n) {
      if (INDEX < n) y[INDEX] = x[INDEX + (Wrong ? 65536 : n)] + z[INDEX];
    }`,
    contract: { args: [read('x', '2 * n'), read('z', 100_000), write('y'), n], ...perElement },
    finds: outside('x'),
    hiddenOnHost: 'it lands far beyond the guard',
  },
  {
    mistake: 'does not test an optional buffer for null',
    code: `add_bias(const float* bias, float* y, uint32_t n) {
      if (INDEX < n) y[INDEX] += Wrong || bias ? bias[INDEX] : 0;
    }`,
    contract: {
      args: [read('bias', 'n', 'f32', { optional: true }), readwrite('y'), n],
      ...perElement,
    },
    finds: outside('bias'),
    ruleOnHost: 'fault',
  },
  {
    mistake: 'too little dynamic shared memory',
    code: `staged(const double* x, double* y, uint32_t n) {
      extern __shared__ double tile[];
      tile[threadIdx.x * (Wrong ? 2 : 1)] = INDEX < n ? x[INDEX] : 0;
      __syncthreads();
      if (INDEX < n) y[INDEX] = tile[(threadIdx.x ^ 1) * (Wrong ? 2 : 1)];
    }`,
    contract: {
      args: [read('x', 'n', 'f64'), write('y', 'n', 'f64'), n],
      sharedBytes: 1024,
      ...perElement,
    },
    finds: outside(),
    hiddenOnHost: 'shared memory has no guards',
  },
  {
    mistake: 'uses its input as scratch',
    code: `square(float* x, float* y, uint32_t n) {
      if (INDEX < n) y[INDEX] = Wrong ? (x[INDEX] *= x[INDEX]) : x[INDEX] * x[INDEX];
    }`,
    contract: map,
    finds: { rule: 'wrote-readonly', arg: 'x' },
  },
  {
    mistake: '+= on an output',
    code: `accumulate(const float* x, float* y, uint32_t n) {
      if (INDEX < n) y[INDEX] = (Wrong ? y[INDEX] : 0) + x[INDEX];
    }`,
    contract: map,
    finds: { rule: 'read-writeonly', arg: 'y' },
  },
  {
    mistake: 'takes a counter to start at zero',
    code: `count_positive(const float* x, uint32_t* count, uint32_t n) {
      if (!Wrong && threadIdx.x == 0) *count = 0;
      __syncthreads();
      for (uint32_t i = threadIdx.x; i < n; i += blockDim.x) if (x[i] > 0) atomicAdd(count, 1u);
      if (Wrong && n == 0) *count = 0;
    }`,
    contract: { args: [read('x'), write('count', 1, 'u32'), n], ...oneBlock },
    options: { inputs: { x: ({ length }) => new Float32Array(length).fill(1) } },
    finds: { rule: 'read-writeonly', arg: 'count' },
  },
  {
    mistake: 'skips the odd element at the end',
    code: `copy_pairs(const float* x, float* y, uint32_t n) {
      const uint32_t i = 2 * INDEX;
      if (i + 1 < n) y[i] = x[i], y[i + 1] = x[i + 1];
      else if (!Wrong && i < n) y[i] = x[i];
    }`,
    contract: map,
    finds: { rule: 'unwritten', arg: 'y' },
  },
  {
    mistake: 'forgets blockIdx',
    code: `first_block_only(const float* x, float* y, uint32_t n) {
      const uint32_t i = Wrong ? threadIdx.x : INDEX;
      if (i < n) y[i] = x[i];
    }`,
    contract: map,
    finds: { rule: 'unwritten', arg: 'y' },
  },
  {
    mistake: 'one branch writes nothing',
    code: `relu(const float* x, float* y, uint32_t n) {
      if (INDEX < n && (!Wrong || x[INDEX] > 0)) y[INDEX] = fmaxf(x[INDEX], 0);
    }`,
    contract: map,
    finds: { rule: 'unwritten', arg: 'y' },
  },
  {
    mistake: 'a loop that steps over its end',
    code: `count_down(uint32_t* steps, uint32_t n) {
      uint32_t state = 1;
      for (volatile uint32_t left = n; Wrong ? left != 0 : int32_t(left) > 0; left -= 2) state *= 3;
      *steps = state;
    }`,
    contract: { args: [write('steps', 1, 'u32'), n], block: [1], grid: [1] },
    options: { timeout: 2000 },
    finds: { rule: 'timeout' },
  },
  {
    mistake: 'traps on a value that the contract allows',
    code: `picky(float* y, uint32_t n) {
      if (Wrong && n % 128 == 0) __builtin_trap();
      if (INDEX < n) y[INDEX] = 0;
    }`,
    contract: { args: [write('y'), n], ...perElement },
    finds: { rule: 'fault' },
  },
];
