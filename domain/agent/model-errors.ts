import type { FailureCode } from '../run/failure';

const QUOTA =
  /credit balance|insufficient.(quota|balance|credits)|exceeded your current quota|usage limit|billing.(details|hard.limit|not.active|error)/i;
/** OpenAI's 429 for a call that is larger than a whole minute's limit. No wait lets it pass. */
const LARGER_THAN_RATE_LIMIT = /request too large/i;
/** OpenAI's 403 for a good key whose project may not use the model. */
const MODEL_FORBIDDEN = /model_not_found|does not have access to model/i;
const CONTEXT =
  /(prompt|input) is too long|prompt budget|context.(length|window|size|is too large)|exceeds the maximum number of tokens|too many tokens/i;
const AUTH = /invalid.api.key|api.key.(invalid|not valid|expired)|failed to authenticate/i;
const RATE = /rate.?limit|hit your limit|resource.exhausted/i;
const DOWN =
  /overloaded|at capacity|high demand|internal server error|error occurred while processing|service unavailable|unable to connect|(connection|transport) error/i;

/** Names a model's error from its HTTP status, or from its text where an agent gives only that. */
export function classifyModelError(text: string, reportedStatus?: number | null): FailureCode {
  const status = reportedStatus ?? Number(/(?:API Error|status|HTTP)\D{0,30}(\d{3})\b/.exec(text)?.[1]);

  if (status === 401) return 'auth';
  if (LARGER_THAN_RATE_LIMIT.test(text)) return 'context_too_long';
  if (status === 403 && MODEL_FORBIDDEN.test(text)) return 'agent_error';
  // Google words its limit for each minute as a quota too.
  if (status === 429 && /PerMinute|per min/i.test(text) && !/PerDay/.test(text)) return 'rate_limit';
  if (status === 402 || (QUOTA.test(text) && !(status >= 500))) return 'quota';
  if (status === 429) return 'rate_limit';
  if (status >= 500) return 'provider_down';
  if (status === 413 || CONTEXT.test(text)) return 'context_too_long';
  if (status === 403 || AUTH.test(text)) return 'auth';
  if (RATE.test(text)) return 'rate_limit';
  return DOWN.test(text) ? 'provider_down' : 'agent_error';
}
