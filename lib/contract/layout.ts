// Places a contract's arguments as a C++ compiler would, unless they state their own offsets.
import { sizeOf } from './element-types.js';
import type { ArgDeclaration, BufferDeclaration, StructDeclaration } from './format.js';
import type { FieldPath, Problem } from './problems.js';

export interface PlacedDeclaration {
  readonly declaration: ArgDeclaration;
  /** Where it stands in the contract's JSON. */
  readonly at: FieldPath;
  /** The path of the enclosing struct with a dot after it, or nothing. */
  readonly scope: string;
  /** From the start of the enclosing struct. */
  readonly offset: number;
  readonly size: number;
  readonly fields: readonly PlacedDeclaration[];
}

const pointerBytes = 8;

export const isStruct = (arg: ArgDeclaration): arg is StructDeclaration =>
  (arg as StructDeclaration).fields !== undefined;
export const isBuffer = (arg: ArgDeclaration): arg is BufferDeclaration =>
  (arg as BufferDeclaration).access !== undefined;

export const roundUp = (value: number, multiple: number): number =>
  Math.ceil(value / multiple) * multiple;

function alignmentOf(arg: ArgDeclaration): number {
  if (isStruct(arg)) return Math.max(...arg.fields.map(alignmentOf));
  return isBuffer(arg) ? pointerBytes : sizeOf(arg.type);
}

export function endOf(placed: readonly PlacedDeclaration[]): number {
  const last = placed.at(-1);
  return last ? last.offset + last.size : 0;
}

export function place(
  declarations: readonly ArgDeclaration[],
  listAt: FieldPath,
  scope: string,
  problems: Problem[],
): PlacedDeclaration[] {
  const placed: PlacedDeclaration[] = [];
  for (const [index, declaration] of declarations.entries()) {
    const at = [...listAt, index];
    const alignment = alignmentOf(declaration);
    const offset = declaration.offset ?? roundUp(endOf(placed), alignment);
    if (offset < endOf(placed)) {
      const message = `${offset} lies before byte ${endOf(placed)}, where the previous one ends`;
      problems.push({ path: [...at, 'offset'], message });
    }

    let size = alignment;
    let fields: PlacedDeclaration[] = [];
    if (isStruct(declaration)) {
      const inner = `${scope}${declaration.name}.`;
      fields = place(declaration.fields, [...at, 'fields'], inner, problems);
      size = declaration.size ?? roundUp(endOf(fields), alignment);
      if (size < endOf(fields)) {
        const message = `${size} is less than the ${endOf(fields)} bytes of its fields`;
        problems.push({ path: [...at, 'size'], message });
      }
    }
    placed.push({ declaration, at, scope, offset, size, fields });
  }
  return placed;
}
