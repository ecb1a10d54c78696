import { storable } from './text';

const MAX_DEPTH = 32;

/** Undefined for text that is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

// Each alternative matches to the end of the text if it is left open, so that no part is scanned twice.
const STRING_OR_COMMENT = /("(?:[^"\\]|\\[^])*"?)|\/\/.*|\/\*[^]*?(?:\*\/|$)/g;
const STRING_OR_LAST_COMMA = /("(?:[^"\\]|\\[^])*"?)|,(?=\s*[}\]])/g;

/** As editors and .NET read it: with comments, and with a comma after the last item. */
export function parseJsonWithComments(text: string): unknown {
  return parseJson(text.replace(STRING_OR_COMMENT, '$1').replace(STRING_OR_LAST_COMMA, '$1'));
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** A copy that Postgres can store, with `edit` applied to every string and key, and `tooDeep` for what is nested too far. */
export function storableJson(
  value: unknown,
  edit: (text: string) => string,
  tooDeep: () => unknown,
): unknown {
  const copy = (part: unknown, depth: number): unknown => {
    if (typeof part === 'string') return storable(edit(part));
    if (typeof part !== 'object' || part === null) return part;
    if (depth > MAX_DEPTH) return tooDeep();
    if (Array.isArray(part)) return part.map((item) => copy(item, depth + 1));
    return Object.fromEntries(
      Object.entries(part).map(([key, item]) => [storable(edit(key)), copy(item, depth + 1)]),
    );
  };
  return copy(value, 0);
}

export function jsonBytes(value: unknown): number {
  return new TextEncoder().encode(JSON.stringify(value)).length;
}
