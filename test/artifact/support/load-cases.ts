// Binaries and contracts, with the violations that loading each pair on gfx1151 must give.
import { createHash } from 'node:crypto';
import { saxpy } from './check.js';
import { assemble, compile, pointer, value } from './toolchain.js';

const [a, x, y, n] = saxpy.args;
export const buffer = (name, access = 'readwrite', more = {}) => ({
  name,
  type: 'i32',
  access,
  length: 1,
  ...more,
});
const scalar = (name, type = 'u32', more = {}) => ({ name, type, ...more });
export const contract = (entry, args, more = {}) => ({
  entry,
  args,
  block: [64],
  grid: [1],
  ...more,
});
const withArgs = (...args) => ({ ...saxpy, args });

const plain = () => compile();
const named = () => compile('gfx1151', '-fhip-kernel-arg-name');
const wave64 = () => compile('gfx1151', '-mwavefrontsize64');
const assembled = (args, more) => () =>
  assemble([{ name: 'k', args, kernarg_segment_size: 32, ...more }]);
const padded = assembled([
  pointer('out', 0, 'read_only'),
  value('pad', 8),
  value('pad', 12),
  value('count', 16),
  value('pad_h', 20),
]);
const paddedArgs = [
  buffer('out', 'write'),
  scalar('count', 'u32', { offset: 16 }),
  scalar('pad_h'),
];
const fixedBlock = assembled([], { reqd_workgroup_size: [64, 2, 1] });

const reverse = (more) => contract('reverse', [buffer('in', 'read'), buffer('out', 'write')], more);
const rowFields = [
  scalar('step', 'u8'),
  buffer('values', 'read', { length: 'length' }),
  scalar('length'),
];
export const gather = (fields = rowFields) =>
  contract('gather', [{ name: 'row', fields }, buffer('out', 'write', { length: 'row.length' })]);
const digest = () => createHash('sha256').update(plain()).digest('hex');

/** Each is a title, the binary, the contract, and `rule arg` for every violation. */
export const loadCases = () => [
  ['the right contract', plain, saxpy, []],
  ['another chip', () => compile('gfx1150'), saxpy, ['target target']],
  [
    "a device outside the contract's targets",
    plain,
    { ...saxpy, targets: ['gfx942'] },
    ['target targets'],
  ],
  [
    'a stripped code object, on which HIP would crash',
    () => compile('gfx1151', '-Xoffload-linker', '--strip-all'),
    saxpy,
    ['target target'],
  ],
  ['the right digest', plain, { ...saxpy, sha256: digest().toUpperCase() }, []],
  ['another digest', named, { ...saxpy, sha256: digest() }, ['digest sha256']],

  ['an unknown entry', plain, { ...saxpy, entry: 'daxpy' }, ['entry entry']],
  ...[
    'negate',
    'integer::negate',
    'maths::integer::negate',
    '_ZN5maths7integer6negateEPi',
    '_Z5clearIfEvPT_',
  ].map((entry) => [`the entry ${entry}`, plain, contract(entry, [buffer('x')]), []]),
  ['half a namespace', plain, contract('eger::negate', [buffer('x')]), ['entry entry']],
  ['a template with two instances', plain, contract('clear', [buffer('x')]), ['entry entry']],

  [
    'a forgotten last argument',
    named,
    contract('saxpy', [a, buffer('x', 'read'), buffer('y')]),
    ['layout n'],
  ],
  [
    'a forgotten argument in a gap',
    plain,
    withArgs({ ...x, offset: 8 }, y, n),
    ['layout argument 0'],
  ],
  ['an argument too many', plain, withArgs(a, x, y, n, scalar('extra')), ['layout extra']],
  [
    'an argument in alignment padding',
    plain,
    withArgs(a, scalar('extra'), x, y, n),
    ['layout extra'],
  ],
  ['a wider scalar', plain, withArgs({ ...a, type: 'f64' }, x, y, n), ['layout a']],
  ['a narrower scalar', plain, withArgs(a, x, y, { ...n, type: 'u16' }), ['layout n']],
  ['a number for a pointer', plain, withArgs(a, scalar('x', 'u64'), y, n), ['layout x']],
  ['swapped names', named, withArgs(a, y, x, n), ['layout y', 'layout x']],
  ['names of its own', named, withArgs({ ...a, name: 'alpha' }, x, y, n), []],
  ['hidden arguments left alone', named, contract('convolve', [buffer('out'), scalar('pad')]), []],
  [
    'an argument over hidden ones',
    plain,
    contract('convolve', [buffer('out'), scalar('pad'), scalar('z', 'u64')]),
    ['layout z'],
  ],
  [
    'a forgotten real argument called pad',
    named,
    contract('convolve', [buffer('out')]),
    ['layout pad'],
  ],

  ['a struct', plain, gather(), []],
  [
    'a struct in another order',
    plain,
    gather([rowFields[1], rowFields[0], rowFields[2]]),
    ['layout row', 'layout out', 'layout argument 1'],
  ],
  [
    'a struct of one pointer',
    plain,
    contract('mark', [{ name: 'handle', fields: [buffer('target')] }]),
    [],
  ],

  [
    'padding left out, and an output that assembly calls read-only',
    padded,
    contract('k', paddedArgs),
    [],
  ],
  [
    'padding spelt out',
    padded,
    contract('k', paddedArgs.toSpliced(1, 0, scalar('zero', 'u64', { value: 0 }))),
    [],
  ],
  [
    'a forgotten argument after padding',
    padded,
    contract('k', paddedArgs.slice(0, 2)),
    ['layout pad_h'],
  ],
  [
    'an argument placed on padding',
    padded,
    contract('k', [paddedArgs[0], scalar('count'), scalar('pad_h', 'u32', { offset: 20 })]),
    ['layout count'],
  ],
  [
    'a pointer that assembly calls a value',
    assembled([value('p', 0, 8)]),
    contract('k', [buffer('p')]),
    [],
  ],
  [
    'padding past the declared size',
    assembled([value('m', 28), value('pad', 32)]),
    contract('k', [scalar('m', 'u32', { offset: 28 })]),
    [],
  ],
  [
    'an argument past the declared size',
    assembled([value('m', 32)]),
    contract('k', [scalar('m', 'u32', { offset: 32 })]),
    ['layout args'],
  ],
  [
    'arguments that overlap',
    assembled([value('m', 0, 8), value('k', 4)]),
    contract('k', [scalar('m', 'u64')]),
    ['layout args'],
  ],

  ['recorded access', plain, reverse(), []],
  [
    'swapped access',
    plain,
    contract('reverse', [buffer('a', 'write'), buffer('b', 'read')]),
    ['access a', 'access b'],
  ],
  ['more access than is used', plain, contract('reverse', [buffer('a'), buffer('b')]), []],
  [
    'reading what assembly says it writes',
    assembled([pointer('p', 0)]),
    contract('k', [buffer('p', 'read')]),
    ['access p'],
  ],

  ['waves of 64 for code of 32', plain, { ...saxpy, waveSize: 64 }, ['wave-size waveSize']],
  ['waves of 32 for code of 64', wave64, { ...saxpy, waveSize: 32 }, ['wave-size waveSize']],
  ['waves of 64 on a chip that has both', wave64, { ...saxpy, waveSize: 64 }, []],

  ['no geometry', plain, { entry: 'saxpy', args: saxpy.args }, ['geometry block', 'geometry grid']],
  ['a block at the launch bounds', plain, reverse({ block: [64, 2] }), []],
  ['a block over the launch bounds', plain, reverse({ block: ['32 * 2', 3] }), ['geometry block']],
  ['a block that depends on arguments', plain, { ...saxpy, block: ['n'] }, []],
  ['the required block', fixedBlock, contract('k', [], { block: [64, 2] }), []],
  [
    'another shape than required',
    fixedBlock,
    contract('k', [], { block: [128] }),
    ['geometry block[0]', 'geometry block[1]'],
  ],
  ['all the shared memory', plain, reverse({ sharedBytes: 65536 - 1024 }), []],
  [
    'a byte more, static and dynamic together',
    plain,
    reverse({ sharedBytes: 65536 - 1023 }),
    ['geometry sharedBytes'],
  ],

  [
    'everything at once',
    plain,
    contract('reverse', [scalar('a', 'u64'), buffer('b', 'read')], {
      block: [256],
      waveSize: 64,
      sha256: '0'.repeat(64),
    }),
    ['digest sha256', 'layout a', 'access b', 'wave-size waveSize', 'geometry block'],
  ],
];
