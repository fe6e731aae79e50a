export {
  type FaultCollector,
  type KernelWatch,
  type SimulatedGpu,
  type SimulatorStats,
  simulatedGpu,
  type WatchedBuffer,
} from './simulator-controls.js';
export type { SimulatorFault } from './simulator-faults.js';
