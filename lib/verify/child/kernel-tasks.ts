// The child's half of `verify`: it holds one device and one kernel, and launches on request.
import { checkKernel, kernelLimits } from '../../artifact/checks/check-kernel.js';
import { readArtifact } from '../../artifact/read-artifact.js';
import { compile } from '../../compiler/compile.js';
import { modelOf } from '../../contract/define.js';
import { sizeOf } from '../../contract/element-types.js';
import type { Contract } from '../../contract/format.js';
import type { GeometryLimits } from '../../contract/launch-site.js';
import type { ContractModel } from '../../contract/model.js';
import { nestArgs } from '../../contract/paths.js';
import { type Device, openDevice } from '../../runtime/device.js';
import type { DeviceInfo } from '../../runtime/discovery/device-info.js';
import { findDevice } from '../../runtime/discovery/find-device.js';
import type { Kernel } from '../../runtime/kernels/kernel.js';
import { simulatedGpu } from '../../simulator/controls.js';
import type { Waiver } from '../../simulator/waivers.js';
import type { KernelCode, KernelSource } from '../kernel/options.js';
import { seesEveryAccess, type VerifyViolation } from '../kernel/report.js';
import { setVariables } from './module-variables.js';
import {
  type BufferPlan,
  type PlacedBuffer,
  placeBuffers,
  releaseKeptAllocations,
} from './placed-buffers.js';
import { simulatorViolations } from './simulator-violations.js';

export interface LoadRequest {
  readonly selector: string;
  readonly waveSize: 32 | 64 | undefined;
  readonly code: KernelCode;
  readonly contract: Contract;
}

export interface LoadedKernel {
  readonly device: DeviceInfo;
  readonly limits: GeometryLimits;
  readonly scalarRegisters: number | undefined;
}

export interface LaunchPlan {
  /** By path. */
  readonly scalars: ReadonlyMap<string, number | bigint>;
  /** An optional buffer that is not listed is left out. */
  readonly buffers: readonly BufferPlan[];
  readonly variables: ReadonlyMap<string, Uint8Array>;
  readonly waivers: readonly Waiver[];
}

export interface LaunchOutcome {
  readonly violations: VerifyViolation[];
  /** What the writable buffers hold afterwards, by path. */
  readonly outputs: Map<string, Uint8Array>;
  /** What limits the verdict. */
  readonly notes?: readonly string[];
}

/** An NPU program has no grid, and counts as one thread. */
const noGeometry: GeometryLimits = {
  maxThreads: 1,
  maxBlock: [1, 1, 1],
  maxGrid: [1, 1, 1],
  maxDynamicShared: 0,
};

let opened: Device | undefined;
let loaded: {
  device: Device;
  kernel: Kernel;
  model: ContractModel;
  symbol: string;
  fileName: string | undefined;
};

export async function loadKernel(request: LoadRequest): Promise<LoadedKernel> {
  const { selector, code, contract } = request;
  const model = modelOf(contract);
  loaded?.kernel.dispose();
  releaseKeptAllocations();
  opened ??= await open(selector, request.waveSize);
  const device = opened;
  const { info } = device;

  const artifact = await artifactOf(code, contract, info);
  const kernel = await device.load(artifact, contract, { trust: 'binary' in code && code.trust });
  const described =
    info.kind === 'npu' ? undefined : (await checkKernel(artifact, model, info)).kernel;
  const fileName = 'source' in code ? code.fileName : undefined;
  loaded = { device, kernel, model, symbol: described?.name ?? model.entry, fileName };
  const limits = described
    ? { ...kernelLimits(described, info), maxGrid: info.maxGrid }
    : noGeometry;
  return { device: info, limits, scalarRegisters: described?.resources?.scalarRegisters };
}

/** An integrated GPU's budget follows the host's memory, which a simulated one does not use up. */
async function open(selector: string, waveSize: 32 | 64 | undefined): Promise<Device> {
  const found = await findDevice(selector);
  const budget = seesEveryAccess(found) ? Math.floor(found.totalMemory * 0.9) : undefined;
  return openDevice(selector, { waveSize, budget });
}

function artifactOf(code: KernelCode, contract: Contract, info: DeviceInfo) {
  if ('binary' in code) return readArtifact(code.binary, { insts: code.insts });
  const { source, contracts = [], ...options } = code;
  return compile(source, {
    ...options,
    flags: seesEveryAccess(info) ? withLineTables(options.flags) : options.flags,
    targets: [info.target],
    contracts: [contract, ...contracts],
    waveSize: info.waveSize as 32 | 64,
  });
}

/** With the define, they also tell the checks which accesses are atomic. */
const lineTableFlags = ['-gline-tables-only', '-DKERNELPACT_TRACE_ATOMICS'];

/** They leave the code as it is. Flags of the wrong kind are left for the compiler to refuse. */
function withLineTables(flags: KernelSource['flags'] = []): KernelSource['flags'] {
  const own = Array.isArray(flags) ? flags : ((flags as { amd?: unknown } | null)?.amd ?? []);
  return Array.isArray(own) && typeof flags === 'object' ? [...lineTableFlags, ...own] : flags;
}

export async function launchOnce(plan: LaunchPlan): Promise<LaunchOutcome> {
  const { device, kernel, model, symbol, fileName } = loaded;
  await setVariables(kernel, plan.variables);
  const placed = await placeBuffers(device, model, plan.buffers);
  try {
    const watched = placed.filter(({ isWatched }) => isWatched);
    using faults = seesEveryAccess(device.info) ? watch(device, symbol, watched) : undefined;
    const values = new Map<string, unknown>(plan.scalars);
    for (const { arg, buffer } of placed) values.set(arg.path, buffer);
    kernel.launch(nestArgs(model, values));
    const [inspected] = await Promise.all([
      Promise.all(placed.map(async ({ arg, inspect }) => ({ arg, ...(await inspect()) }))),
      device.synchronize(),
    ]);

    const absent = model.buffers.filter(({ path }) => !values.has(path));
    const { waivers, variables } = plan;
    const violations = faults
      ? simulatorViolations(faults, { watched, absent, fileName, waivers })
      : [];
    const unset = (faults?.takeUnsetVariables() ?? []).filter((name) => !variables.has(name));
    const notes = unset.map(
      (name) =>
        `The kernel read the variable ${name}, which nobody set, so it was all zeros. Set it with --variable ${name}:TYPE=VALUE.`,
    );
    const outputs = new Map<string, Uint8Array>();
    for (const { arg, contents, damage } of inspected) {
      violations.push(...damage);
      if (contents && arg.access !== 'read') outputs.set(arg.path, contents);
    }
    return { violations, outputs, notes };
  } finally {
    for (const buffer of placed) buffer.dispose();
  }
}

function watch(device: Device, kernel: string, watched: readonly PlacedBuffer[]) {
  const buffers = watched.map(({ arg: { offset, access, partial, type }, buffer, gaps }) => ({
    offset,
    access,
    partial,
    bytes: buffer.byteLength,
    gaps: gaps.map(([start, end]) => [start * sizeOf(type), end * sizeOf(type)] as const),
  }));
  return simulatedGpu(device.info.ordinal).collectFaults({ kernel, buffers });
}
