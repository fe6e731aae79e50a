// Joins the examples of a page into one TypeScript program, and compiles it as a user would.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import ts from 'typescript';

const importStatement = /^\s*import (?:\{([^}]*)\} from )?[^;(]*?('[^']+');/gm;

/** One statement for each name, so that a name which several examples import is kept once. */
function importsOf(code: string) {
  return [...code.matchAll(importStatement)].flatMap(([statement, names, module]) => {
    if (!names) return [statement.trim()];
    const listed = names.split(',').map((name) => name.trim());
    return listed.filter(Boolean).map((name) => `import { ${name} } from ${module};`);
  });
}

/** Each part has a scope inside the one before: it sees earlier names, and may declare them anew. */
export function joinParts(parts: string[]) {
  const imports = new Set(parts.flatMap(importsOf));
  const bodies = parts.map((part) => part.replace(importStatement, ''));
  return [...imports, 'export {};', bodies.join('\n{\n'), '}'.repeat(parts.length - 1)].join('\n');
}

function describe({ file, start, messageText }: ts.Diagnostic) {
  const message = ts.flattenDiagnosticMessageText(messageText, '\n');
  if (!file || start === undefined) return message;
  const { line } = file.getLineAndCharacterOfPosition(start);
  return `${message} In: ${file.text.split('\n')[line].trim()}`;
}

/** Writes `NAME.ts` and `NAME.js` in the folder, and returns the type errors. */
export function compileProgram(folder: string, name: string, code: string) {
  const file = join(folder, `${name}.ts`);
  writeFileSync(file, code);
  const program = ts.createProgram([file], {
    target: ts.ScriptTarget.ES2022,
    module: ts.ModuleKind.NodeNext,
    lib: ['lib.es2023.d.ts', 'lib.esnext.disposable.d.ts'],
    typeRoots: [join(folder, 'node_modules/@types')],
    types: ['node'],
    strict: true,
    skipLibCheck: true,
  });
  program.emit();
  return ts.getPreEmitDiagnostics(program).map(describe);
}
