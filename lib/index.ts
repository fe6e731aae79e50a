export type {
  Artifact,
  GlobalDescription,
  Image,
  ImagePlatform,
  KernelArgument,
  KernelDescription,
  KernelResources,
  SourcePlatform,
} from './artifact/model.js';
export type { NpuBinding, NpuBufferUse, NpuGeneration, NpuProgram } from './artifact/npu/model.js';
export { type ArtifactFile, type ReadOptions, readArtifact } from './artifact/read-artifact.js';
export {
  type CacheOutcome,
  type CompileCacheStats,
  compileCacheStats,
} from './compiler/cache-stats.js';
export {
  type BuildOptions,
  type CompiledBundle,
  type CompileOptions,
  compile,
  compileBundle,
} from './compiler/compile.js';
export {
  type ElementwiseContract,
  type ElementwiseDefinition,
  elementwise,
} from './compiler/elementwise.js';
export { kernelSignature } from './compiler/kernel-signature.js';
export { defineContract } from './contract/define.js';
export type { ElementArrays, ElementType, TypedArray } from './contract/element-types.js';
export { parseContract, readContract } from './contract/file.js';
export type {
  ArgDeclaration,
  BufferDeclaration,
  Contract,
  ContractExpression,
  ScalarDeclaration,
  StructDeclaration,
} from './contract/format.js';
export { decodeFloats, encodeFloats, type NarrowFloat } from './contract/narrow-floats.js';
export {
  ContractError,
  type ErrorCode,
  type ErrorDetails,
  KernelpactError,
  type LaunchRule,
  type LoadRule,
  type Violation,
} from './errors.js';
export { createExecutor, type Executor, type ExecutorStats } from './executor/executor.js';
export type { Job, Slot, SlotScope } from './executor/job.js';
export type { ExecutorOptions } from './executor/options.js';
export type { BatchReport, JobReport, Phase } from './executor/report.js';
export type { JobResult } from './executor/run.js';
export { formatTrace } from './executor/trace.js';
export type { Placement } from './memory/blocks.js';
export type { MemoryBudget, ReservationOptions } from './memory/budget.js';
export type { MemoryHolder, MemoryStats } from './memory/ledger.js';
export type { Reservation } from './memory/reservation.js';
export type { Lease, ResidentSpec } from './memory/residency.js';
export type { BudgetOptions, PlacementOptions } from './runtime/allocate.js';
export type { DeviceBuffer, TransferOptions } from './runtime/buffer.js';
export {
  type AllocOptions,
  type Device,
  type LoadOptions,
  type OpenOptions,
  openDevice,
  type UploadOptions,
} from './runtime/device.js';
export type { DeviceInfo } from './runtime/device-info.js';
export { listDevices } from './runtime/discovery.js';
export type { DeviceEvent } from './runtime/event.js';
export type { Kernel } from './runtime/kernel.js';
export type { LaunchArgs } from './runtime/launch-args.js';
export type { Mapping } from './runtime/mapping.js';
export type { DeviceSelector } from './runtime/selectors.js';
export type {
  DownloadStep,
  LaunchStep,
  Sequence,
  SequenceOptions,
} from './runtime/sequence/sequence.js';
export type { Stream, StreamOptions } from './runtime/stream.js';
export type { WaitOptions } from './waiting.js';
