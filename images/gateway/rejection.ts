// What a provider's error means for the run.
import type { IncomingHttpHeaders } from 'node:http';
import { type Cloud, CLOUDS } from '../../domain/agent/cloud';
import { classifyCloudError } from '../../domain/agent/cloud-errors';
import type { FailureCode } from '../../domain/run/failure';
import type { ModelGrant } from '../../domain/network/gateway';
import { destinationOf, LOOPBACK_HOSTS } from '../../domain/network/hosts';
import { isRecord, parseJson } from '../../domain/common/json';
import { classifyModelError } from '../../domain/agent/model-errors';
import { shorten } from '../../domain/common/text';

export interface Rejection {
  /** Null if there was no reply. Below 300, `body` is an error that came inside the reply. */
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

/** The status that an error inside a reply would have had by itself, by its code or type. */
const STATUSES: [RegExp, number][] = [
  [/^(insufficient_quota|credit_balance_exhausted|\w+_spend_limit_exceeded|billing_error)$/, 402],
  [/^(rate_limit_(exceeded|error)|slow_down|too_many_requests|no_capacity|throttlingException)$/, 429],
  [/^(server_is_overloaded|(server|api|overloaded|timeout|service_unavailable)_error)$/, 500],
  [/^(internalServer|serviceUnavailable|modelStreamError|modelTimeout)Exception$/, 500],
];

const SECONDS: Record<string, number> = { ms: 0.001, s: 1, m: 60, h: 3600 };
const MAX_QUOTED = 400;
const MAX_WAIT_MS = 366 * 24 * 3600_000;

export function diagnose(
  rejection: Rejection,
  now: number,
  { cloud, model }: { cloud?: Cloud; model?: string } = {},
): Diagnosis {
  const { status, body } = rejection;
  // A cloud's errors seldom name the model, and the id that it was asked for is not the agent's.
  const who = cloud ? `${CLOUDS[cloud].label}, asked for ${model},` : 'The model';
  const message = shorten(errorMessage(body).replace(/\s+/g, ' ').trim(), MAX_QUOTED);
  if (status === null) return { code: 'provider_down', cause: `${who} could not be reached: ${message}` };

  const waitMs = requestedWaitMs(rejection, now);
  const isInside = status < 300;
  const meant = isInside ? (statusMeantBy(body) ?? status) : status;
  return {
    code: cloud ? classifyCloudError(cloud, body, meant) : classifyModelError(body, meant),
    cause: `${who} answered ${isInside ? 'with an error' : status}${message && `: ${message}`}`,
    retryAt: waitMs > 0 ? now + Math.min(waitMs, MAX_WAIT_MS) : undefined,
  };
}

/** Undefined where the failure code's usual next step fits. */
export function nextStepAfter(
  { status }: Rejection,
  { code }: Diagnosis,
  { secret, apiRoot, cloud }: ModelGrant,
): string | undefined {
  const then = 'then follow the run up or restart the task.';
  if (code === 'auth' && cloud) {
    return `Check that the credential has not ended and may call models, or store another in the secret ${secret}, ${then}`;
  }
  if (code === 'auth') return `Store a valid key in the secret ${secret}, ${then}`;
  if (code === 'model_unavailable') {
    return `Enable or deploy the model in that account and let the credential call it, or list an id for it in the secret ${secret}, ${then}`;
  }
  if (status !== null) return undefined;
  return LOOPBACK_HOSTS.includes(destinationOf(apiRoot)?.host ?? '')
    ? `Start the model's server. If Docker is rootless or in a virtual machine, put host.docker.internal or the machine's address in the key's base URL, ${then}`
    : `Check the provider's status, the key's base URL and the worker's HTTPS_PROXY, ${then}`;
}

function statusMeantBy(body: string): number | undefined {
  const { code, type } = parseJson(body) as Record<string, unknown>;
  // Google and many compatible servers give the status itself.
  if (/^[45]\d\d$/.test(String(code))) return Number(code);
  return [code, type].flatMap((name) => STATUSES.find(([names]) => names.test(String(name)))?.[1] ?? [])[0];
}

function errorMessage(body: string): string {
  const [reply] = [parseJson(body)].flat();
  const error = isRecord(reply) ? (reply.error ?? reply) : body;
  const message = isRecord(error) ? (error.message ?? error.Message) : error;
  return typeof message === 'string' ? message : body;
}

/** NaN if it names no time. */
function requestedWaitMs({ status, headers, body }: Rejection, now: number): number {
  const retryAfter = headers['retry-after'] ?? '';
  const waits = [
    Number(headers['retry-after-ms']),
    /^[\d.]+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - now,
    // A Claude subscription sends this header with every reply, so it counts only with a 429.
    status === 429 ? Number(headers['anthropic-ratelimit-unified-reset']) * 1000 - now : NaN,
    Number(/"retryDelay":\s*"([\d.]+)s"/.exec(body)?.[1]) * 1000,
    waitInWordsMs(body),
  ];
  return waits.find((wait) => wait > 0) ?? NaN;
}

/** Inside a stream, OpenAI names the wait only in words, as in "Please try again in 1m26.4s". */
function waitInWordsMs(body: string): number {
  const duration = /try again in ((?:[\d.]+ ?(?:ms|s|m|h))+)/i.exec(body)?.[1] ?? '';
  return [...duration.matchAll(/([\d.]+) ?(ms|s|m|h)/g)].reduce(
    (sum, [, count, unit = '']) => sum + Number(count) * (SECONDS[unit] ?? 0) * 1000,
    0,
  );
}
