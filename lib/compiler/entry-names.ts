// A contract's entry is pasted into generated C++, so it must be a name and nothing more.
import { canonicalEntry } from '../artifact/signatures.js';
import { KernelpactError } from '../errors.js';

const maxLength = 512;

const identifier = String.raw`[A-Za-z_]\w*`;
/** `@` stands for a list of template arguments that has already passed. */
const name = `(?:::)?${identifier}@?(?:::${identifier}@?)*`;
const argument = String.raw`(?:-?\d\w*|${name}(?: ${identifier})*(?:\*(?:const)?)*)`;
const innermostArguments = new RegExp(`<(?:${argument}(?:, ${argument})*)?>`, 'g');
const wholeName = new RegExp(`^${name}$`);

/** Returns the canonical spelling. */
export function checkedEntry(entry: string): string {
  if (entry.length <= maxLength && !entry.includes('@')) {
    const canonical = canonicalEntry(entry);
    if (wholeName.test(foldArguments(canonical))) return canonical;
  }
  throw new KernelpactError(
    'invalid-contract',
    `entry: ${JSON.stringify(entry.slice(0, maxLength))} is not the C++ name of a kernel.`,
    { remedy: 'Write it like saxpy, blas::saxpy or scale<float, 4>.' },
  );
}

function foldArguments(text: string): string {
  const folded = text.replaceAll(innermostArguments, '@');
  return folded === text ? text : foldArguments(folded);
}

/** `blas::scale<float>` gives `['blas', 'scale']`. */
export function namePartsOf(entry: string): string[] {
  return foldArguments(entry).replaceAll('@', '').split('::');
}
