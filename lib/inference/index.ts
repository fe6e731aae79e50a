/// <reference types="node" preserve="true" />
export { type Encoder, loadEncoder } from './encoder/encoder.js';
export type { EncoderSlot } from './encoder/slot.js';
export type { Tokens } from './encoder/tokenizer.js';
export type { OperatorType } from './operators/contracts.js';
export { loadOperators, type Operators } from './operators/operators.js';
export { resolveModel } from './weights/resolve-model.js';
export { openWeights, type TensorInfo, type Weights } from './weights/weights.js';
