// Finds kernels by the names that their authors wrote, which C++ mangles.

/** `_ZN5aiter7softmaxIfEEvPT_` gives `aiter::softmax`. Any other symbol is its own name. */
export function plainName(symbol: string): string {
  const [prefix, nested] = symbol.match(/^_Z(N?)/) ?? [];
  if (prefix === undefined) return symbol;
  const parts: string[] = [];
  // Each part is its length and its text; an L before it marks internal linkage.
  const lengthPattern = /L?(\d+)/y;
  lengthPattern.lastIndex = prefix.length;
  for (let match = lengthPattern.exec(symbol); match; match = lengthPattern.exec(symbol)) {
    const start = lengthPattern.lastIndex;
    lengthPattern.lastIndex += Number(match[1]);
    parts.push(symbol.slice(start, lengthPattern.lastIndex));
    if (!nested) break;
  }
  return parts.filter((part) => !part.startsWith('_GLOBAL__N')).join('::') || symbol;
}

/** Those that `wanted` names most exactly: as a symbol, with all its namespaces, or with fewer. */
export function bestMatches<T>(
  wanted: string,
  all: readonly T[],
  symbolOf: (item: T) => string,
): T[] {
  const tests = [
    (symbol: string) => symbol === wanted,
    (symbol: string) => plainName(symbol) === wanted,
    (symbol: string) => plainName(symbol).endsWith(`::${wanted}`),
  ];
  for (const test of tests) {
    const matches = all.filter((item) => test(symbolOf(item)));
    if (matches.length > 0) return matches;
  }
  return [];
}
