import { KernelpactError } from '../errors.js';

export type FieldPath = readonly PropertyKey[];

/** One fault in a contract, and the field that it lies in. */
export interface Problem {
  readonly path: FieldPath;
  readonly message: string;
}

/** Gives a field's `file:line:column`, for a contract that came from text. */
export type Locate = (path: FieldPath) => string;

const maxShown = 20;

function fieldName(path: FieldPath): string {
  const steps = path.map((step) => (typeof step === 'number' ? `[${step}]` : `.${String(step)}`));
  return steps.join('').replace(/^\./, '') || 'contract';
}

export function invalidContract(problems: readonly Problem[], locate?: Locate): KernelpactError {
  const lines = problems.slice(0, maxShown).map(({ path, message }) => {
    const position = locate ? `${locate(path)}: ` : '';
    return `  ${position}${fieldName(path)}: ${message}`;
  });
  if (problems.length > maxShown) lines.push(`  and ${problems.length - maxShown} more`);
  return new KernelpactError('invalid-contract', ['Invalid contract:', ...lines].join('\n'));
}
