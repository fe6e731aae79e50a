export { type DownloadProgress, type ResolveModelOptions, resolveModel } from './resolve-model.js';
export type { TensorType } from './safetensors.js';
export { openWeights, type ReadTensorOptions, type TensorInfo, type Weights } from './weights.js';
