import { z } from 'zod';

export const KB = 1024;
export const MB = 1024 * KB;

/** Postgres stores neither NUL nor half of a surrogate pair. */
export function storable(text: string): string {
  return text.toWellFormed().replaceAll('\0', '\uFFFD');
}

export function shorten(text: string, maxLength: number): string {
  return text.length > maxLength ? `${text.slice(0, maxLength - 1).toWellFormed()}…` : text;
}

/** In a Markdown fence that the text cannot close. */
export function fenced(text: string): string {
  const fence = '`'.repeat(
    (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length + 1), 3),
  );
  return `${fence}\n${text}\n${fence}`;
}

/** As one word of a shell command, whatever it holds. */
export function shellWord(word: string): string {
  return /^[\w./:-]+$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`;
}

export function formatBytes(bytes: number): string {
  if (bytes < KB) return `${bytes} B`;
  const [size, unit] = bytes < MB ? [bytes / KB, 'KB'] : [bytes / MB, 'MB'];
  return `${Number(size.toFixed(1))} ${unit}`;
}

/** Joins the texts that are not blank. */
export function paragraphs(...texts: (string | false | undefined)[]): string {
  return texts.filter((text) => text && text.trim()).join('\n\n');
}

/** Such as "a, b and 3 more". */
export function someOf(shown: string[], total: number): string {
  return shown.join(', ') + (total > shown.length ? ` and ${total - shown.length} more` : '');
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

const Storable = z
  .string()
  .refine((text) => storable(text) === text, 'must not contain NUL or half of a surrogate pair');

/** Free text, kept byte for byte. Past its size it is refused as too large (413). */
export function document(maxBytes: number): z.ZodString {
  return Storable.refine((text) => new TextEncoder().encode(text).length <= maxBytes, {
    error: `must be at most ${formatBytes(maxBytes)}`,
    params: { tooLarge: true },
  });
}

/** A name or title: one line, trimmed. */
export function line(maxLength: number): z.ZodString {
  return Storable.trim()
    .min(1, 'must not be empty')
    .max(maxLength, `must be at most ${maxLength} characters`)
    .regex(/^\P{Cc}*$/u, 'must be one line, without control characters');
}
