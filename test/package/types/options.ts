// `tsc --init` turns on exactOptionalPropertyTypes, under which `{ signal }` needs `| undefined`.
import type * as main from 'kernelpact';
import type * as inference from 'kernelpact/inference';
import type * as testing from 'kernelpact/testing';

type OptionalKey<T> = { [K in keyof T]-?: object extends Pick<T, K> ? K : never }[keyof T];

type StrictKey<T> = T extends ArrayBufferView
  ? never
  : {
      [K in OptionalKey<T>]: Record<K, undefined> extends Pick<T, K> ? never : K;
    }[OptionalKey<T>];

/** Options are an optional last parameter. */
type OptionsOf<F> = F extends (...args: infer Args) => unknown
  ? Required<Args> extends [...unknown[], infer Last extends object]
    ? Args extends Required<Args>
      ? never
      : Last
    : never
  : never;

/** Names each call's options that refuse `undefined`. */
type Strict<Api> = Api extends unknown
  ? {
      [Call in keyof Api]: [OptionsOf<Api[Call]>] extends [never]
        ? never
        : `${Call & string}: ${StrictKey<OptionsOf<Api[Call]>> & string}`;
    }[keyof Api]
  : never;

declare const strict: Strict<
  | typeof main
  | typeof inference
  | typeof testing
  | main.Device
  | main.DeviceBuffer
  | main.Executor<unknown, unknown>
  | main.Kernel
  | main.MemoryBudget
  | main.Sequence
  | main.Slot
  | main.Stream
  | inference.Encoder
  | inference.EncoderSlot
  | inference.Operators
  | inference.Weights
  | testing.KernelMatchers
  | testing.Verifier
>;
strict satisfies never;

declare const control: Strict<{ wait(options?: { timeout?: number }): void }>;
// @ts-expect-error The check can fail.
control satisfies never;
