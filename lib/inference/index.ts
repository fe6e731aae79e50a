export { type Encoder, type LoadEncoderOptions, loadEncoder } from './encoder/encoder.js';
export type { EmbedOptions, EncoderSlot, SlotOptions } from './encoder/slot.js';
export type { Tokens } from './encoder/tokenizer.js';
export type {
  Activation,
  AttentionArgs,
  CastArgs,
  GatherArgs,
  LayerNormArgs,
  MatmulArgs,
  PackedSequences,
  PoolArgs,
  PoolingMode,
  SoftmaxArgs,
} from './operators/arguments.js';
export type { CastType, OperatorType } from './operators/contracts.js';
export {
  type LoadOperatorsOptions,
  loadOperators,
  type OperatorOptions,
  type Operators,
} from './operators/operators.js';
export * from './weights/index.js';
