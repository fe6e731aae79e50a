export type { KernelCode, VerifyOptions } from './kernel/options.js';
export { formatReport, type VerifyReport, type VerifyViolation } from './kernel/report.js';
export { createVerifier, type Verifier, verifyKernel } from './kernel/verifier.js';
export { type KernelMatchers, kernelMatchers } from './matchers.js';
export { type SimulatedGpu, type SimulatorStats, simulatedGpu } from './simulator-controls.js';
