import { ContractError, compile, elementwise, kernelSignature } from 'kernelpact';
import { describe, expect, test } from 'vitest';
import {
  buffer,
  contractOf,
  describeEachTarget,
  failureOf,
  runNode,
  saxpy,
  scalar,
} from './support.js';

// The checks run on the compiled image, so all contracts for one entry share one compile.
const source = `
  enum class Mode : unsigned short { kOne };
  struct Hidden;
  struct Node { Node* next; int value; };
  struct Size { int width, height; };
  struct Picture { const __half* __restrict__ pixels; Size size; float weights[2]; float2 origin; };
  struct Bits { int low : 4, high : 4; };
  class Private { float value; public: __device__ Private() {} };
  union Either { int whole; float real; };
  __global__ void saxpy(float a, const float* x, float* y, unsigned n) {}
  __global__ void scalars(uint8_t, int8_t, uint16_t, int16_t, size_t, long long, __half,
                          __hip_bfloat16, double, bool, Mode) {}
  __global__ void pointers(float4*, void*, Hidden*, float**, Node*, const volatile int (*)[4],
                           __half2*, hip_bfloat16*, uint8_t*) {}
  __global__ void structs(Picture, Bits, Private, Either) {}
  __device__ void helper(int) {}
  __global__ void twice(int) {}
  __global__ void twice(float) {}
  template <int N> __global__ void generic() {}`;

const named = (make, types) => types.split(' ').map((type, index) => make(`p${index}`, type));
const struct = (name, ...fields) => ({ name, fields });

const pointers = named(buffer, 'f32 i16 f64 u64 u8 i32 f16 bf16 f8e4m3');
pointers[5].access = 'read';
[pointers[0].align, pointers[4].align, pointers[6].align] = [16, 8, 4];
const right = {
  saxpy: saxpy.args,
  scalars: named(scalar, 'u8 i8 u16 i16 u64 i64 f16 bf16 f64 u8 u16'),
  pointers,
  structs: [
    struct(
      'picture',
      buffer('pixels', 'f16', 'read'),
      struct('size', scalar('width', 'i32'), scalar('height', 'i32')),
      ...named(scalar, 'f32 f32 f32 f32'),
    ),
    struct('bits', scalar('both', 'u32')),
    struct('hidden', scalar('value', 'f32')),
    scalar('either', 'f32'),
  ],
};

describeEachTarget('parameter types', (target) => {
  async function violations(entry, change) {
    const args = structuredClone(right);
    change(args[entry]);
    const contracts = Object.keys(args).map((name) => contractOf(name, ...args[name]));
    const error = await failureOf(compile(source, { targets: [target], contracts }));
    expect(error).toBeInstanceOf(ContractError);
    return error.violations.map(({ rule, arg, actual }) => `${rule} ${arg}: ${actual}`);
  }

  test('the right contracts pass', async () => {
    const contracts = Object.entries(right).map(([entry, args]) => contractOf(entry, ...args));
    const { images } = await compile(source, { targets: [target], contracts });
    const entries = images[0].kernels.flatMap(({ entries }) => entries ?? []);
    expect(entries.sort()).toEqual(Object.keys(right).sort());
  });

  test('every wrong type is reported at once', async () => {
    const found = await violations('saxpy', ([a, x, y, n]) => {
      [a.type, x.access, y.type, n.type] = ['i32', 'readwrite', 'f64', 'i32'];
    });
    expect(found).toEqual([
      'type a: float',
      'access x: const float*',
      'type y: float*',
      'type n: unsigned int',
    ]);
  });

  test('counts, kinds and offsets', async () => {
    const of = (change) => violations('saxpy', change);
    expect(await of((args) => args.push(scalar('m', 'u32')))).toEqual([
      'layout m: no such parameter',
    ]);
    expect(await of((args) => args.splice(1, 1, scalar('x', 'u64')))).toEqual([
      'type x: const float*',
    ]);
    expect(await of((args) => args.splice(0, 1, buffer('a', 'f32')))).toEqual(['type a: float']);
    expect(await of((args) => Object.assign(args[3], { offset: 28 }))).toEqual([
      'layout n: offset 24',
    ]);
    expect(await violations('scalars', (args) => args.pop())).toEqual([
      'layout parameter 11: unsigned short',
    ]);
  });

  test('f16, bf16 and u16 are all different', async () => {
    const found = await violations('scalars', (args) => {
      [args[2].type, args[6].type, args[7].type] = ['f16', 'bf16', 'u16'];
    });
    expect(found).toEqual([
      'type p2: unsigned short',
      'type p6: __half',
      'type p7: __hip_bfloat16',
    ]);
  });

  test('what pointers point to', async () => {
    const found = await violations('pointers', (args) => {
      for (const arg of args) arg.type = 'u32';
    });
    expect(found.map((text) => text.split(':')[0].slice(5)).join(' ')).toBe('p0 p3 p4 p5 p6 p7 p8');
    expect(found[0]).toBe('type p0: struct { float, float, float, float }*');
  });

  test('a pointer to vectors or structs needs their alignment in the contract', async () => {
    const found = await violations('pointers', (args) => {
      for (const arg of args) delete arg.align;
    });
    expect(found).toEqual([
      'alignment p0: one that needs 16',
      'alignment p4: one that needs 8',
      'alignment p6: one that needs 4',
    ]);
  });

  test('the members of structs', async () => {
    const found = await violations('structs', ([picture, bits]) => {
      picture.fields[0].type = 'f32';
      picture.fields[1].fields[1].type = 'f32';
      picture.fields.pop();
      bits.fields[0].type = 'u16';
    });
    expect(found).toEqual([
      'type picture.pixels: const __half*',
      'type picture.size.height: int',
      'layout picture at byte 28: float',
      'layout bits: a struct of 4 bytes',
    ]);
  });

  test.each(['absent', 'helper', 'twice', 'generic'])(
    'the entry %s is no single kernel',
    async (entry) => {
      const contracts = [contractOf(entry, scalar('a', 'i32'))];
      const error = await failureOf(compile(source, { targets: [target], contracts }));
      expect(error.violations, error.message).toMatchObject([
        { rule: 'entry', expected: `one kernel named ${entry}` },
      ]);
    },
  );

  test('generated signatures fit their contracts', async () => {
    const padded = {
      ...struct(
        's',
        scalar('a', 'u8'),
        scalar('b', 'f32', { offset: 12 }),
        struct('t', buffer('c', 'bf16')),
      ),
      offset: 16,
      size: 48,
    };
    const contracts = [
      ...Object.entries(right).map(([entry, args]) => contractOf(entry, ...args)),
      contractOf('padded', scalar('first', 'u8'), padded),
      contractOf('nothing'),
    ];
    const generated = contracts.map((contract) => `${kernelSignature(contract)} {}`).join('\n');
    const { images } = await compile(generated, { targets: [target], contracts });
    const kernel = images[0].kernels.find(({ name }) => name === 'padded');
    expect(kernel.args.slice(0, 2)).toMatchObject([{ size: 1 }, { offset: 16, size: 48 }]);
  });

  test('a mistake in an elementwise expression is reported in it', async () => {
    const { source, contract } = elementwise({
      inputs: { x: 'f16' },
      output: 'bf16',
      expression: 'x + z',
    });
    const error = await failureOf(compile(source, { targets: [target], contracts: [contract] }));
    expect(error.message).toMatch(/^expression[:(]1[:)].*error.*z/m);
  });
});

describe('kernelSignature', () => {
  test('promises no aliasing only where the contract does', () => {
    expect(kernelSignature(saxpy)).toBe(
      'extern "C" __global__ void __launch_bounds__(256) saxpy(float a, ' +
        'const float* __restrict__ x, float* __restrict__ y, uint32_t n)',
    );
    const inPlace = structuredClone(saxpy);
    inPlace.args[2].inPlace = ['x'];
    inPlace.block = ['n'];
    expect(kernelSignature(inPlace)).toBe(
      'extern "C" __global__ void saxpy(float a, const float* x, float* y, uint32_t n)',
    );
  });

  test.each([
    [contractOf('a::b'), /not a plain name/],
    [contractOf('k', scalar('a', 'u32', { offset: 8 })), /lands where a is/],
  ])('refuses what C++ cannot say', (contract, message) => {
    expect(() => kernelSignature(contract)).toThrow(message);
  });
});

test.each([
  [{ output: 'f32' }, /expression must be/],
  [{ output: 'float', expression: '1' }, /output must have/],
  [{ output: 'f32', expression: '1', inputs: { n: 'f32' } }, /name n is taken/],
  [{ output: 'f32', expression: '1', inputs: { 'a b': 'f32' } }, /letters, digits/],
  [{ output: 'f32', expression: '1', input: {} }, /"input" is not/],
])('elementwise refuses %j', (definition, message) => {
  expect(() => elementwise(definition)).toThrow(message);
});

test("an elementwise kernel's launch types are inferred", () => {
  const options = ['--noEmit', '--strict', '--skipLibCheck', '--module', 'nodenext'];
  const tsc = ['node_modules/typescript/bin/tsc', ...options, '--types', 'node'];
  expect(runNode([...tsc, 'test/compiler/elementwise-types.ts'])).toMatchObject({
    stdout: '',
    status: 0,
  });
});
