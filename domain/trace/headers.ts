import { z } from 'zod';
import { invalid } from '../common/refusal';
import { KB } from '../common/text';

export const MAX_HEADERS_BYTES = 16 * KB;
const MAX_HEADERS = 20;
const SET_BY_RUNTREE = /^(host|connection|keep-alive|upgrade|expect|transfer-encoding|content-.*|proxy-.*)$/i;

const HeaderName = z
  .string()
  .regex(/^[\w.-]{1,100}$/, 'must have a name of letters, digits and dashes')
  .refine((name) => !SET_BY_RUNTREE.test(name), 'is one that Runtree sets itself');

const HeaderValue = z
  .string()
  .trim()
  .max(MAX_HEADERS_BYTES / 2, 'must have a value of at most 8 KB')
  .regex(/^(?!=)[ -~]+$/, 'must have a value of one line, in ASCII');

export const CollectorHeaders = z
  .record(HeaderName, HeaderValue)
  .refine((headers) => Object.keys(headers).length <= MAX_HEADERS, `must be at most ${MAX_HEADERS}`);

/** Reads OpenTelemetry's form for a list: `name=value,name=value`, with percent-encoded values. */
export function parsePairs(text: string): [name: string, value: string][] {
  return text
    .split(',')
    .filter((pair) => pair.trim())
    .map((pair) => {
      const [name = '', ...value] = pair.split('=');
      return [name.trim(), decoded(value.join('=').trim())];
    });
}

/** People also paste a value that is not encoded, and holds a percent sign. */
function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/**
 * Reads lines of `Name: value`, or of the form that services print for OTEL_EXPORTER_OTLP_HEADERS.
 * A refusal quotes nothing, since any part of a faulty line may be the secret.
 */
export function parseHeaders(text: string, field: string): Record<string, string> {
  const pairs = text
    .split('\n')
    .map((line) => line.trim())
    .filter((line) => !line.startsWith('#'))
    .flatMap((line) => {
      const [, name, value = ''] = /^([^:=]+):(.*)$/.exec(line) ?? [];
      return name ? [[name.trim(), value.trim()] as const] : parsePairs(line);
    });
  for (const [index, pair] of pairs.entries()) {
    const [issue] = z.tuple([HeaderName, HeaderValue]).safeParse(pair).error?.issues ?? [];
    if (issue) throw invalid(field, `header ${index + 1} ${issue.message}`);
  }
  return Object.fromEntries(pairs);
}
