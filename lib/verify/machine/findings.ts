// From the facts about a machine to what is wrong with it, and the fix.
import type { Absence } from '../../runtime/discovery.js';
import type { DeviceNode, PciDevice, SystemFacts } from './system.js';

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

function nodeProblem({ path, error, group }: DeviceNode, passedAs: string): Problem | undefined {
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
      fix: `In a container, pass the device in: "${passedAs}".`,
    };
  }
  const message = `${path} does not open (${error}).`;
  return { code: 'driver-failed', message, fix: 'See what the driver says in "sudo dmesg".' };
}

/** One node that opens is enough. Of the others, one that exists says the most. */
function problemOfAll(nodes: readonly DeviceNode[], usual: string, passedAs: string) {
  const best = nodes.find(({ error }) => !error) ?? nodes.find(({ error }) => error !== 'ENOENT');
  return nodeProblem(best ?? nodes[0] ?? { path: usual, error: 'ENOENT' }, passedAs);
}

function driverProblem(
  module: string,
  { cards, driverVersion }: { cards: readonly PciDevice[]; driverVersion?: string },
  install: string,
): Problem | undefined {
  if (cards.length === 0 || cards.some(({ driver }) => driver === module)) return undefined;
  const listed = cards.map(({ address, driver }) =>
    driver ? `${address} (held by ${driver})` : address,
  );
  if (driverVersion === undefined) {
    const message = `The ${module} driver is not loaded for ${listed.join(', ')}.`;
    return { code: 'no-driver', message, fix: `Run "sudo modprobe ${module}". ${install}` };
  }
  return {
    code: 'driver-failed',
    message: `The ${module} driver is loaded, but did not take ${listed.join(', ')}.`,
    fix: `See "sudo dmesg | grep ${module}". The usual cause is a kernel or firmware that is too old.`,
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
  const passedAs = '--device /dev/kfd --device /dev/dri';
  const system =
    driverProblem('amdgpu', amd, "If there is no such module, install AMD's amdgpu-dkms.") ??
    nodeProblem(amd.kfd, passedAs) ??
    problemOfAll(amd.renderNodes, '/dev/dri/renderD128', passedAs);
  const problems = system || runtime ? [system, runtime] : [emptyListProblem(absence, env)];
  return problems.flatMap((problem) => (problem ? { ...problem, subject, severity: 'error' } : []));
}

/** NVIDIA's library comes with its driver, so a machine without it needs no remark. */
export function explainNvidia(absence: Absence, env: Environment): Finding[] {
  const problem = absence.hasRuntime && emptyListProblem(absence, env);
  return problem ? [{ ...problem, subject: 'nvidia', severity: 'note' }] : [];
}

/** Why there is no NPU. `reason` is the runtime's own. */
export function explainNpu({ npu }: SystemFacts, reason: string | undefined): Finding {
  const subject = 'npu';
  if (npu.cards.length === 0) {
    const message = 'No Ryzen AI NPU is on the PCI bus.';
    return { code: 'no-hardware', subject, severity: 'note', message };
  }
  const iommu: Problem = {
    code: 'no-iommu',
    message: 'The NPU needs the IOMMU, which is off.',
    fix: 'Turn it on in the BIOS, and take "amd_iommu=off" off the kernel command line.',
  };
  const system =
    driverProblem('amdxdna', npu, 'Linux has it from 6.14 on.') ??
    problemOfAll(npu.nodes, '/dev/accel/accel0', '--device /dev/accel');
  const problem: Problem = (system?.code === 'driver-failed' && !npu.hasIommu ? iommu : system) ?? {
    code: 'no-device',
    message: `The NPU is not usable: ${reason}.`,
    fix: 'Update the kernel and the NPU firmware (linux-firmware) together.',
  };
  return { ...problem, subject, severity: 'error' };
}

/** The size of the NPU's heap, which XRT locks in memory. */
const npuHeapBytes = 64 * 2 ** 20;

export function checkLockedMemory({ npu: { cards, lockedMemory } }: SystemFacts): Finding[] {
  if (cards.length === 0 || lockedMemory === undefined || lockedMemory >= npuHeapBytes) return [];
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
