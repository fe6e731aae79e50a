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
export type { ElementArrays, ElementType, TypedArray } from './contract/element-types.js';
export {
  ContractError,
  type ErrorCode,
  type ErrorDetails,
  KernelpactError,
  type LaunchRule,
  type LoadRule,
  type Violation,
} from './errors.js';
