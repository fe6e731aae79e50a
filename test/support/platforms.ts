// The two places where the runtime's faults are tested.
import { runNode } from './node.js';
import { lacksRocm, runSimulated } from './simulator.js';

export interface Platform {
  readonly name: string;
  readonly selector: string;
  readonly isMissing: boolean;
  /** Runs Node. A process that a signal ends has status 128 plus its number. */
  run(args: string[], env?: Record<string, string>, timeout?: number): ReturnType<typeof runNode>;
}

export const host: Platform = {
  name: 'the host',
  selector: 'host',
  isMissing: false,
  run: runNode,
};

export const hip: Platform = {
  name: 'real HIP and two simulated GPUs',
  selector: 'gpu:0',
  isMissing: lacksRocm,
  run(args, env = {}, timeout = undefined) {
    // `sim` would overwrite or take for its own the variables that name a ROCm.
    const { LD_PRELOAD, ...inner } = env;
    const settings = Object.entries(inner).map(([name, value]) => `${name}=${value}`);
    return runSimulated({ target: 'gfx1151', devices: 2, timeout, env: LD_PRELOAD ? env : {} }, [
      'env',
      ...settings,
      process.execPath,
      ...args,
    ]);
  },
};

/** Here pinned memory comes from hipHostMalloc, and with two GPUs from hipHostRegister. */
export const loneHip: Platform = {
  ...hip,
  name: 'real HIP and one visible GPU',
  run: (args, env, timeout) => hip.run(args, { ...env, HIP_VISIBLE_DEVICES: '0' }, timeout),
};

export const platforms = [host, hip];
