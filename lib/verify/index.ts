export type { Values } from './kernel/arrays.js';
export type { BufferLayout } from './kernel/cases.js';
export type { ExpectedValues, Tolerance } from './kernel/compare.js';
export type {
  HostValues,
  InputRequest,
  KernelBinary,
  KernelCode,
  KernelSource,
  VerifyOptions,
  VerifyTarget,
} from './kernel/options.js';
export {
  formatReport,
  type RuleCoverage,
  type VerifyReport,
  type VerifyRule,
  type VerifyViolation,
} from './kernel/report.js';
export { createVerifier, type Verifier, verifyKernel } from './kernel/verifier.js';
export { type ClosenessOptions, type KernelMatchers, kernelMatchers } from './matchers.js';
export {
  type FaultCollector,
  type KernelWatch,
  type SimulatedGpu,
  type SimulatorStats,
  simulatedGpu,
  type WatchedBuffer,
} from './simulator-controls.js';
export type { SimulatorFault } from './simulator-faults.js';
