import { loadRuntime, type NativePlatform, native } from '../binding/runtime.js';
import { libraryCandidates, rocmRoots } from '../vendor-libraries.js';
import { type DeviceInfo, deviceInfoOf } from './device-info.js';

/** The devices of some platforms, and why the others gave none. */
export interface Survey {
  readonly devices: DeviceInfo[];
  readonly absences: Absence[];
}

export interface Absence {
  readonly platform: NativePlatform;
  readonly hasRuntime: boolean;
  readonly reason: string;
  /** What the platform threw, if it did. */
  readonly error?: unknown;
}

const masks: Record<NativePlatform, string[]> = {
  amd: [
    'ROCR_VISIBLE_DEVICES',
    'HIP_VISIBLE_DEVICES',
    'CUDA_VISIBLE_DEVICES',
    'GPU_DEVICE_ORDINAL',
  ],
  nvidia: ['CUDA_VISIBLE_DEVICES'],
  xdna: [],
  host: [],
};

export function librariesOf(platform: NativePlatform): string[] {
  if (platform === 'host' || platform === 'xdna') return [];
  if (platform === 'nvidia') return ['libcuda.so.1'];
  return libraryCandidates(rocmRoots(), ['libamdhip64.so.7', 'libamdhip64.so.6']);
}

function noDevicesReason(platform: NativePlatform): string {
  if (platform === 'xdna') return 'this machine has no Ryzen AI NPU';
  const inForce = masks[platform]
    .filter((name) => process.env[name] !== undefined)
    .map((name) => `${name}=${JSON.stringify(process.env[name])}`);
  const hint = inForce.length > 0 ? `; masks in force: ${inForce.join(', ')}` : '';
  return `its runtime reports no device${hint}`;
}

/** Keeps the loader's own words for every library that is there but does not load. */
function noRuntimeReason(platform: NativePlatform, loaderMessages: string): string {
  const tried = librariesOf(platform);
  const broken = loaderMessages
    .split('\n')
    .filter((line, index) => !line.startsWith(`${tried[index]}: cannot open shared object file`));
  if (broken.length === 0) return `no runtime library was found (tried ${tried.join(', ')})`;
  const needsNewerCxx = broken.some((line) => /CXXABI|GLIBCXX/.test(line));
  const fix = needsNewerCxx ? "; start Node with LD_PRELOAD set to that ROCm's libstdc++.so.6" : '';
  return `its runtime does not load: ${broken.join('; ')}${fix}`;
}

/** Initialises no device, so `freeMemory` is 0 for GPUs. AMD's must come before NVIDIA's. */
export async function survey(platforms: readonly NativePlatform[]): Promise<Survey> {
  loadRuntime();
  const { devices, absences }: Survey = { devices: [], absences: [] };
  for (const platform of platforms) {
    try {
      const found = await native.enumerate(platform, librariesOf(platform).join('\0'));
      for (const [ordinal, info] of found.entries()) {
        const numbered = platform === 'xdna' ? `npu:${ordinal}` : `gpu:${devices.length}`;
        const id = platform === 'host' ? 'host' : numbered;
        devices.push(deviceInfoOf({ platform, id, ordinal }, info));
      }
      if (found.length === 0) {
        absences.push({ platform, hasRuntime: true, reason: noDevicesReason(platform) });
      }
    } catch (error) {
      const { code, message } = error as Error & { code?: string };
      const hasRuntime = code !== 'no-runtime';
      const reason =
        hasRuntime || platform === 'xdna' ? message : noRuntimeReason(platform, message);
      absences.push({ platform, hasRuntime, reason, error });
    }
  }
  return { devices, absences };
}

/** Initialises the device, which tells its free memory. The caller releases the handle. */
export async function openNative(device: DeviceInfo) {
  const libraries = librariesOf(device.platform).join('\0');
  const { handle, info } = await native.openDevice(device.platform, libraries, device.ordinal);
  return { handle, info: deviceInfoOf(device, info) };
}

/** Every device that can be opened: the GPUs, the NPU, and last the host. */
export async function listDevices(): Promise<DeviceInfo[]> {
  const { devices } = await survey(['amd', 'nvidia', 'xdna', 'host']);
  const withFreeMemory = async (device: DeviceInfo): Promise<DeviceInfo> => {
    const { handle, info } = await openNative(device);
    await native.release(handle);
    return info;
  };
  // One that is too full even to initialise is still there.
  return Promise.all(devices.map((device) => withFreeMemory(device).catch(() => device)));
}
