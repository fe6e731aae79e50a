import { compile } from '../../compiler/compile.js';
import { type Device, openDevice } from '../../runtime/device.js';
import type { DeviceInfo } from '../../runtime/device-info.js';
import { survey } from '../../runtime/discovery.js';
import type { ConformanceCase, Fixture } from './case.js';
import { conformanceCases } from './cases.js';

export interface CaseResult {
  readonly name: string;
  readonly status: 'passed' | 'failed' | 'skipped';
  /** The failure, or the reason for skipping. */
  readonly detail?: string;
  readonly milliseconds: number;
}

/** Why a case cannot run on a device, if it cannot. */
export function skipReason(conformanceCase: ConformanceCase, info: DeviceInfo): string | undefined {
  return info.kind === 'npu' ? 'an NPU runs no HIP kernels' : conformanceCase.skip?.(info);
}

/** Throws what the case throws. */
export async function runCase({ run }: ConformanceCase, info: DeviceInfo): Promise<void> {
  const opened: Device[] = [];
  const open = async (id: string): Promise<Device> => {
    const device = await openDevice(
      id,
      id === info.id ? { waveSize: info.waveSize as 32 | 64 } : {},
    );
    opened.push(device);
    return device;
  };
  try {
    const device = await open(info.id);
    const fixture: Fixture = {
      device,
      async otherDevice() {
        const { devices } = await survey(info.kind === 'gpu' ? ['amd', 'nvidia'] : []);
        return open(devices.find(({ id }) => id !== info.id)?.id ?? 'host');
      },
      async kernel({ source, contracts }, name, on = device) {
        const artifact = await compile(source, {
          targets: [on.info.target],
          contracts: Object.values(contracts),
          waveSize: on.info.waveSize as 32 | 64,
        });
        return on.load(artifact, contracts[name]);
      },
    };
    await run(fixture);
  } finally {
    await Promise.all(opened.map((device) => device.dispose()));
  }
}

/** Runs every case on one device, and gives each result as it comes. */
export async function* runConformance(info: DeviceInfo): AsyncGenerator<CaseResult> {
  // Held open throughout, since initialising a GPU can take longer than all the cases.
  await using _initialised = await openDevice(info.id);
  for (const conformanceCase of conformanceCases) {
    const { name } = conformanceCase;
    const began = performance.now();
    let status: CaseResult['status'] = 'passed';
    let detail = skipReason(conformanceCase, info);
    try {
      if (detail === undefined) await runCase(conformanceCase, info);
      else status = 'skipped';
    } catch (error) {
      status = 'failed';
      detail = (error as Error).stack ?? String(error);
    }
    yield { name, status, detail, milliseconds: performance.now() - began };
  }
}
