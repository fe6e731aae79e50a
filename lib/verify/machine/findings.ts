// From the facts about a machine to what is wrong with it, and the fix.
import type { Absence } from '../../runtime/discovery.js';
import type { DeviceNode, SystemFacts } from './system.js';

export type FindingCode =
  | 'no-hardware'
  | 'no-driver'
  | 'driver-failed'
  | 'node-missing'
  | 'no-permission'
  | 'no-iommu'
  | 'locked-memory'
  | 'no-runtime'
  | 'runtime-broken'
  | 'masked'
  | 'no-device'
  | 'override'
  | 'memory-held'
  | 'no-compiler'
  | 'unresponsive'
  | 'device-failed';

export interface Finding {
  readonly code: FindingCode;
  /** A platform, such as `amd`, or a device's id. */
  readonly subject: string;
  /** A `note` tells of something that is merely absent. */
  readonly severity: 'error' | 'warning' | 'note';
  readonly message: string;
  readonly fix?: string;
}

export type Environment = Readonly<Record<string, string | undefined>>;

type Problem = Pick<Finding, 'code' | 'message' | 'fix'>;

const maskNames = [
  'ROCR_VISIBLE_DEVICES',
  'HIP_VISIBLE_DEVICES',
  'CUDA_VISIBLE_DEVICES',
  'GPU_DEVICE_ORDINAL',
];
const steeringNames = /^(HSA_\w+|(KERNELPACT_)?(ROCM|CUDA)_PATH|LD_PRELOAD|LD_LIBRARY_PATH)$/;

/** The variables that decide which devices a process sees, and as what. */
export function variablesInForce(env: Environment): Environment {
  const matters = (name: string) => maskNames.includes(name) || steeringNames.test(name);
  return Object.fromEntries(Object.entries(env).filter(([name]) => matters(name)));
}

function nodeProblem({ path, error, group }: DeviceNode): Problem | undefined {
  if (error === undefined) return undefined;
  if (error === 'EACCES') {
    const groups = process.getgroups?.().join(', ');
    return {
      code: 'no-permission',
      message: `${path} belongs to group ${group}, and this process has only ${groups}.`,
      fix: `Run "sudo usermod -aG ${group} $USER" and log in again, or give the container "--group-add ${group}".`,
    };
  }
  // A device cgroup gives EPERM for a node that was mounted but not granted.
  if (error === 'ENOENT' || error === 'EPERM') {
    const state = error === 'ENOENT' ? 'does not exist' : 'is not granted to this process';
    return {
      code: 'node-missing',
      message: `The driver is loaded, but ${path} ${state}.`,
      fix: 'In a container, pass the GPU in: "--device /dev/kfd --device /dev/dri".',
    };
  }
  const message = `${path} does not open (${error}).`;
  return { code: 'driver-failed', message, fix: 'See what the driver says in "sudo dmesg".' };
}

/** One node that opens is enough. Of the others, one that exists says the most. */
function bestOf(nodes: readonly DeviceNode[]): DeviceNode {
  const best = nodes.find(({ error }) => !error) ?? nodes.find(({ error }) => error !== 'ENOENT');
  return best ?? nodes[0] ?? { path: '/dev/dri/renderD128', error: 'ENOENT' };
}

function driverProblem({ cards, driverVersion }: SystemFacts['amd']): Problem | undefined {
  if (cards.length === 0 || cards.some(({ driver }) => driver === 'amdgpu')) return undefined;
  const listed = cards
    .map(({ address, driver }) => (driver ? `${address} (held by ${driver})` : address))
    .join(', ');
  if (driverVersion === undefined) {
    const fix = 'Run "sudo modprobe amdgpu". If there is no such module, install amdgpu-dkms.';
    return { code: 'no-driver', message: `The amdgpu driver is not loaded for ${listed}.`, fix };
  }
  return {
    code: 'driver-failed',
    message: `The amdgpu driver is loaded, but did not take ${listed}.`,
    fix: 'See "sudo dmesg | grep amdgpu". The usual cause is an old kernel or old firmware.',
  };
}

function runtimeProblem({ hasRuntime, reason }: Absence): Problem | undefined {
  if (hasRuntime) return undefined;
  if (reason.includes('does not load')) {
    const fix =
      "Mend what the loader's message names, or set KERNELPACT_ROCM_PATH to another ROCm.";
    return { code: 'runtime-broken', message: `ROCm is installed, but ${reason}.`, fix };
  }
  const fix = 'Install ROCm 6 or later, or set KERNELPACT_ROCM_PATH to where it is.';
  return { code: 'no-runtime', message: 'No ROCm runtime was found.', fix };
}

function emptyListProblem({ reason }: Absence, env: Environment): Problem {
  const message = `No GPU is usable: ${reason}.`;
  if (maskNames.some((name) => env[name] !== undefined)) {
    const fix =
      'Unset the masks, or keep one: each counts among the devices that the last has left.';
    return { code: 'masked', message, fix };
  }
  return { code: 'no-device', message, fix: 'Check that this runtime supports the chip.' };
}

/** Why there is no AMD GPU. The driver's side and the runtime's can both be at fault. */
export function explainAmd({ amd }: SystemFacts, absence: Absence, env: Environment): Finding[] {
  const subject = 'amd';
  const runtime = runtimeProblem(absence);
  const hasHardware = amd.cards.length + amd.computeNodes.length > 0 || amd.kfd.error !== 'ENOENT';
  if (!hasHardware) {
    const isMasked = absence.hasRuntime && emptyListProblem(absence, env).code === 'masked';
    const problems: (Problem | undefined)[] = [
      { code: 'no-hardware', message: 'No AMD GPU is on the PCI bus.' },
      isMasked ? emptyListProblem(absence, env) : runtime,
    ];
    return problems.flatMap((problem) =>
      problem ? { ...problem, subject, severity: 'note' } : [],
    );
  }
  const system = driverProblem(amd) ?? nodeProblem(amd.kfd) ?? nodeProblem(bestOf(amd.renderNodes));
  const problems = system || runtime ? [system, runtime] : [emptyListProblem(absence, env)];
  return problems.flatMap((problem) => (problem ? { ...problem, subject, severity: 'error' } : []));
}

/** NVIDIA's library comes with its driver, so a machine without it needs no remark. */
export function explainNvidia(absence: Absence, env: Environment): Finding[] {
  const problem = absence.hasRuntime && emptyListProblem(absence, env);
  return problem ? [{ ...problem, subject: 'nvidia', severity: 'note' }] : [];
}

const npuCauses: readonly (readonly [RegExp, FindingCode])[] = [
  [/driver is not loaded/, 'no-driver'],
  [/IOMMU/, 'no-iommu'],
  [/did not start it/, 'driver-failed'],
  [/Join the group/, 'no-permission'],
  [/pass it in/, 'node-missing'],
];

/** The NPU's backend talks to the driver itself, so its error has the cause and the remedy. */
export function explainNpu({ npuNodes }: SystemFacts, { reason, error }: Absence): Finding {
  const subject = 'npu';
  if (!error) {
    const message = 'No Ryzen AI NPU is on the PCI bus.';
    return { code: 'no-hardware', subject, severity: 'note', message };
  }
  const code = npuCauses.find(([pattern]) => pattern.test(reason))?.[1] ?? 'no-device';
  const node = code === 'no-permission' && npuNodes.find(({ path }) => reason.includes(path));
  const withGroup = node && nodeProblem({ ...node, error: 'EACCES' });
  if (withGroup) return { ...withGroup, subject, severity: 'error' };
  const [message = reason, fix] = reason.split('\n');
  return { code, subject, severity: 'error', message, fix };
}

/** The size of the NPU's heap, which XRT locks in memory. */
const npuHeapBytes = 64 * 2 ** 20;

export function checkLockedMemory({ lockedMemory }: SystemFacts): Finding[] {
  if (lockedMemory === undefined || lockedMemory >= npuHeapBytes) return [];
  const message = `This process may lock ${lockedMemory / 2 ** 20} MiB, and XRT's tools lock an NPU heap of ${npuHeapBytes / 2 ** 20} MiB.`;
  const fix =
    'Set "LimitMEMLOCK=infinity" for a systemd service, or "--ulimit memlock=-1" for a container.';
  return [{ code: 'locked-memory', subject: 'npu', severity: 'warning', message, fix }];
}

/** An error if the override is of another generation than a chip, since that can hang the card. */
export function checkOverride({ amd }: SystemFacts, env: Environment): Finding[] {
  const value = env.HSA_OVERRIDE_GFX_VERSION;
  if (value === undefined) return [];
  const chips = [...new Set(amd.computeNodes.map(({ target }) => target))];
  const generation = /^(\d+)\./.exec(value)?.[1];
  const isForeign = generation && chips.some((chip) => chip.slice(3, -2) !== generation);
  const effect =
    value === '' ? 'can stop GPUs from being found' : 'changes the target of every GPU';
  const truth = chips.length > 0 ? ` The chips are ${chips.join(', ')}.` : '';
  const danger = isForeign
    ? ' Code for another generation can hang the card, so none was run.'
    : '';
  return [
    {
      code: 'override',
      subject: 'amd',
      severity: isForeign ? 'error' : 'warning',
      message: `HSA_OVERRIDE_GFX_VERSION="${value}" ${effect}.${truth}${danger}`,
      fix: 'Unset it, unless this ROCm lacks your chip and the override is of the same generation.',
    },
  ];
}
