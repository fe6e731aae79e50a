import { join } from 'node:path';
import { Tokenizer } from '@huggingface/tokenizers';
import { checkText, isRecord } from '../../arguments.js';
import { KernelpactError } from '../../errors.js';
import { badFile } from '../weights/faults.js';
import { statIfThere } from '../weights/model-files.js';
import type { SentenceSettings } from './sentence-settings.js';
import { SettingsFile } from './settings-file.js';

export interface Tokens {
  /** With the model's special tokens. */
  readonly ids: number[];
  /** Whether some of the text was left out, to fit `maxTokens`. */
  readonly truncated: boolean;
}

/** Cutting a text changes only its last word's tokens, and WordPiece gives a word at most 100. */
const spareTokens = 128;
const usualCharactersPerToken = 6;

/** Makes up for two cases in which the library's BERT normalizer differs from the Rust original. */
function correctionsFor(normalizer: unknown): (text: string) => string {
  if (!isRecord(normalizer) || normalizer.type !== 'BertNormalizer') return (text) => text;
  const ideographsPastTheBasicPlane =
    /[\u{20000}-\u{2a6df}\u{2a700}-\u{2b81f}\u{2b920}-\u{2ceaf}\u{2f800}-\u{2fa1f}]/gu;
  return (text) => {
    const spaced = normalizer.handle_chinese_chars
      ? text.replace(ideographsPastTheBasicPlane, ' $& ')
      : text;
    // JavaScript would choose the final form at the end of a word.
    return normalizer.lowercase ? spaced.replaceAll('Σ', 'σ') : spaced;
  };
}

/** A model's tokenizer, with its settings for case, prompt and length. */
export class TextTokenizer {
  /** From the model's settings; Infinity if they state none. */
  readonly statedLimit: number;
  readonly specialTokens: number;
  readonly #tokenizer: Tokenizer;
  readonly #settings: SentenceSettings;
  readonly #correct: (text: string) => string;
  readonly #closingTokens: number;

  private constructor(file: SettingsFile, config: SettingsFile, settings: SentenceSettings) {
    config.choice('truncation_side', { right: true }, 'right');
    this.statedLimit = Number.isFinite(settings.maxTokens)
      ? settings.maxTokens
      : config.number('model_max_length', Number.POSITIVE_INFINITY);
    this.#settings = settings;
    this.#correct = correctionsFor(file.values.normalizer);
    try {
      this.#tokenizer = new Tokenizer(file.values, config.values);
      const special = this.#tokenizer.encode('').ids;
      const ids: number[] = this.#tokenizer.encode('a').ids;
      const opening = ids.findIndex((id, index) => id !== special[index]);
      this.specialTokens = special.length;
      this.#closingTokens = special.length - opening;
    } catch (error) {
      throw badFile(file.path, `not a tokenizer that can be used: ${(error as Error).message}`);
    }
  }

  static async read(settings: SentenceSettings): Promise<TextTokenizer> {
    const path = join(settings.networkFolder, 'tokenizer.json');
    if (!(await statIfThere(path))) {
      throw new KernelpactError('unreadable-file', `${path} is missing`, {
        remedy:
          'Transformers writes it: AutoTokenizer.from_pretrained(model).save_pretrained(folder).',
      });
    }
    const config = await SettingsFile.readIfThere(settings.networkFolder, 'tokenizer_config.json');
    return new TextTokenizer(await SettingsFile.read(path), config, settings);
  }

  /** Reads only as much of a long text as it takes to fill `maxTokens`. */
  tokenize(text: string, maxTokens: number): Tokens {
    const { prompt, lowerCase } = this.#settings;
    const whole = prompt + checkText('text', text);
    const enough = maxTokens + spareTokens;
    let ids: number[] = [];
    for (let length = enough * usualCharactersPerToken; ids.length < enough; length *= 4) {
      const start = whole.slice(0, length);
      ids = this.#tokenizer.encode(this.#correct(lowerCase ? start.toLowerCase() : start)).ids;
      if (length >= whole.length) break;
    }
    const excess = ids.length - maxTokens;
    if (excess > 0) ids.splice(maxTokens - this.#closingTokens, excess);
    return { ids, truncated: excess > 0 };
  }
}
