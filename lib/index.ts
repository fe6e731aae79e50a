export type {
  Artifact,
  GlobalDescription,
  Image,
  ImagePlatform,
  KernelArgument,
  KernelDescription,
  KernelResources,
} from './artifact/model.js';
export { readArtifact } from './artifact/read-artifact.js';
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
