// Just enough lexing to edit preprocessed C++ in place.

export interface Token {
  readonly text: string;
  readonly start: number;
  replacement?: string;
  /** Text to insert after it. */
  suffix?: string;
}

const tokenPattern = new RegExp(
  [
    /^[ \t]*#.*/,
    /(?:u8|[uUL])?R"([^\s()\\]{0,16})\([\s\S]*?\)\1"/,
    /"(?:[^"\\\n]|\\.)*"/,
    /'(?:[^'\\\n]|\\.)*'/,
    /\d[\w.']*/,
    /\w+/,
    /::|\S/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'gm',
);

/** Directives are left out. */
export function tokenize(text: string): Token[] {
  const tokens: Token[] = [];
  for (const { 0: match, index: start } of text.matchAll(tokenPattern)) {
    if (!/^\s*#/.test(match)) tokens.push({ text: match, start });
  }
  return tokens;
}

export function applyEdits(text: string, tokens: readonly Token[]): string {
  const pieces: string[] = [];
  let copied = 0;
  for (const { text: original, start, replacement, suffix } of tokens) {
    if (replacement === undefined && suffix === undefined) continue;
    pieces.push(text.slice(copied, start), replacement ?? original, suffix ?? '');
    copied = start + original.length;
  }
  return pieces.join('') + text.slice(copied);
}

const closers: Readonly<Record<string, string>> = { '(': ')', '[': ']', '{': '}', '<': '>' };

/** The index of the bracket that closes the one at `open`, or the length if none does. */
export function closerOf(tokens: readonly Token[], open: number): number {
  const opener = tokens[open]?.text ?? '';
  let depth = 0;
  for (let index = open; index < tokens.length; index++) {
    if (tokens[index]?.text === opener) depth++;
    if (tokens[index]?.text === closers[opener] && --depth === 0) return index;
  }
  return tokens.length;
}
