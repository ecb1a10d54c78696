// What a provider's error means for the run.
import type { IncomingHttpHeaders } from 'node:http';
import type { FailureCode } from '../../domain/failure';
import { isRecord, parseJson } from '../../domain/json';
import { classifyModelError } from '../../domain/model-errors';
import { shorten } from '../../domain/text';

export interface Rejection {
  /** Null if there was no reply. */
  status: number | null;
  headers: IncomingHttpHeaders;
  body: string;
}

export interface Diagnosis {
  code: FailureCode;
  cause: string;
  /** When the provider says to come back. */
  retryAt?: number;
}

const MAX_QUOTED = 400;
const MAX_WAIT_MS = 366 * 24 * 3600_000;

export function diagnose(rejection: Rejection, now: number): Diagnosis {
  const { status, body } = rejection;
  const message = shorten(errorMessage(body).replace(/\s+/g, ' ').trim(), MAX_QUOTED);
  if (status === null) return { code: 'provider_down', cause: `The model could not be reached: ${message}` };

  const waitMs = requestedWaitMs(rejection, now);
  return {
    code: classifyModelError(body, status),
    cause: `The model answered ${status}${message && `: ${message}`}`,
    retryAt: waitMs > 0 ? now + Math.min(waitMs, MAX_WAIT_MS) : undefined,
  };
}

function errorMessage(body: string): string {
  const [reply] = [parseJson(body)].flat();
  const error = isRecord(reply) ? (reply.error ?? reply) : body;
  const message = isRecord(error) ? error.message : error;
  return typeof message === 'string' ? message : body;
}

/** NaN if it names no time. */
function requestedWaitMs({ status, headers, body }: Rejection, now: number): number {
  const retryAfter = headers['retry-after'] ?? '';
  const waits = [
    Number(headers['retry-after-ms']),
    /^[\d.]+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - now,
    // A Claude subscription's window is on every reply, whatever went wrong.
    status === 429 ? Number(headers['anthropic-ratelimit-unified-reset']) * 1000 - now : NaN,
    Number(/"retryDelay":\s*"([\d.]+)s"/.exec(body)?.[1]) * 1000,
  ];
  return waits.find((wait) => wait > 0) ?? NaN;
}
