import { closest, distance } from 'fastest-levenshtein';

/** Something wrong with a file, and its fix. */
export interface Finding {
  path: (string | number)[];
  message: string;
  /** The fault is in the last key of the path, not in its value. */
  inKey?: boolean;
  /** In a text with `${{ }}`: how many `${{` come before the one at fault. */
  opening?: number;
}

/** Names the nearest known word, or all of them where none is near. */
export function suggest(word: string, known: readonly string[]): string {
  if (known.length === 0) return 'There are none.';
  // Of words equally near, a typo most often keeps the first letter.
  const nearest = closest(
    word,
    known.toSorted((a, b) => Number(b[0] === word[0]) - Number(a[0] === word[0])),
  );
  if (distance(word.toLowerCase(), nearest.toLowerCase()) <= Math.max(2, word.length / 3)) {
    return `Did you mean "${nearest}"?`;
  }
  return `Use one of: ${known.slice(0, 20).join(', ')}.`;
}

export function atKey(path: Finding['path'], message: string): Finding {
  return { path, inKey: true, message };
}
