// The arguments of each operator, which all its kernels share. catalog.ts adds the geometry.
import type { BufferDeclaration, Contract, ScalarDeclaration } from '../../contract/format.js';

export type OperatorType = 'f32' | 'f16';
export type CastType = OperatorType | 'bf16';

export type Signature = Pick<Contract, 'args' | 'params' | 'requires'>;

export const maxHeadSize = 128;

const counts = (...names: string[]): ScalarDeclaration[] =>
  names.map((name) => ({ name, type: 'u32' }));

type Extra = Pick<BufferDeclaration, 'optional' | 'partial' | 'inPlace' | 'mayOverlap'>;

/** `align` is for kernels that move several elements at once. */
function buffersOf(type: BufferDeclaration['type'], align?: number) {
  const declare =
    (access: 'read' | 'write') =>
    (name: string, length: string, extra?: Extra): BufferDeclaration => ({
      name,
      type,
      access,
      length,
      ...(align && { align }),
      ...extra,
    });
  return { input: declare('read'), output: declare('write') };
}

const offsets = buffersOf('u32').input('offsets', 'sequences + 1');

function matmul(type: OperatorType, align?: number): Signature {
  const { input, output } = buffersOf(type, align);
  return {
    args: [
      input('x', 'm * k'),
      input('weight', 'n * k'),
      input('bias', 'n', { optional: true }),
      input('residual', 'm * n', { optional: true }),
      output('out', 'm * n', { inPlace: ['residual'] }),
      ...counts('m', 'n', 'k', 'activation'),
    ],
    // Kernels count a tile past the end in 32 bits.
    requires: ['max(m, max(n, k)) < 2147483648'],
  };
}

function attention(type: OperatorType, align?: number): Signature {
  const { input, output } = buffersOf(type, align);
  return {
    args: [
      input('qkv', 'rows * 3 * heads * headSize'),
      offsets,
      output('out', 'rows * heads * headSize', { partial: true }),
      ...counts('rows', 'heads', 'headSize'),
    ],
    params: counts('sequences', 'longest'),
    requires: ['headSize >= 1', `headSize <= ${maxHeadSize}`, 'max(rows, heads) < 16777216'],
  };
}

const widthFits = ['width >= 1', 'width < 2147483648'];

function layerNorm(type: OperatorType, align?: number): Signature {
  const { input, output } = buffersOf(type, align);
  return {
    args: [
      input('x', 'rows * width'),
      input('weight', 'width'),
      input('bias', 'width'),
      output('out', 'rows * width', { inPlace: ['x'] }),
      ...counts('rows', 'width'),
      { name: 'epsilon', type: 'f32' },
    ],
    requires: widthFits,
  };
}

function softmax(type: OperatorType): Signature {
  const { input, output } = buffersOf(type);
  return {
    args: [
      input('x', 'rows * width'),
      output('out', 'rows * width', { inPlace: ['x'] }),
      ...counts('rows', 'width'),
    ],
    requires: widthFits,
  };
}

function gather(type: OperatorType): Signature {
  const { input, output } = buffersOf(type);
  return {
    args: [
      input('table', 'tableRows * width'),
      buffersOf('u32').input('indices', 'rows'),
      input('residual', 'rows * width', { optional: true }),
      output('out', 'rows * width', { inPlace: ['residual'] }),
      ...counts('rows', 'width', 'tableRows'),
    ],
  };
}

function pool(type: OperatorType): Signature {
  return {
    args: [
      buffersOf(type).input('x', 'rows * width'),
      offsets,
      // Normalizing reads back what the kernel has written.
      { name: 'out', type: 'f32', access: 'readwrite', length: 'sequences * width' },
      ...counts('rows', 'width', 'mode', 'normalize'),
    ],
    params: counts('sequences'),
    requires: widthFits,
  };
}

function cast(from: CastType, to: CastType): Signature {
  return {
    args: [
      buffersOf(from).input('x', 'length'),
      buffersOf(to).output('out', 'length'),
      ...counts('length'),
    ],
  };
}

export const signatures = { matmul, attention, layerNorm, softmax, gather, pool, cast };
