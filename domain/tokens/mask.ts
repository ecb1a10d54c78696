import type { EventDraft } from '../run/event';
import { findTokens, withoutEscapes } from './find';
import { KEY_LABEL, KeyFinder, type Token } from './private-keys';

/** Replaces each token, and each line of a private key, with `[redacted:KIND]`. */
export function maskTokens(text: string): string {
  return mask(text, findTokens(text));
}

/** A command's output is stored by the line, and a key's line alone looks like any other base64. */
export class OutputMask {
  readonly #keys = new KeyFinder();

  /** Whether a line that is stored already must be applied again, to know if the next is part of a key. */
  needs(line: { includes: (text: string) => boolean }): boolean {
    return this.#keys.isInKey || line.includes(KEY_LABEL);
  }

  apply(event: EventDraft): EventDraft {
    const { type, text, more } = event;
    if (type !== 'output' && type !== 'debug') return event;
    return { ...event, text: this.#mask(text), ...(more && { more: more.map((line) => this.#mask(line)) }) };
  }

  #mask(line: string): string {
    return this.needs(line) ? mask(line, this.#keys.find(withoutEscapes(line))) : line;
  }
}

function mask(text: string, tokens: Token[]): string {
  let masked = '';
  let copied = 0;
  for (const { kind, start, end } of tokens) {
    if (start >= copied) masked += `${text.slice(copied, start)}[redacted:${kind}]`;
    copied = Math.max(copied, end);
  }
  return masked + text.slice(copied);
}
