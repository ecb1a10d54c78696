import type { FailureCode } from '../../domain/failure';

/** Names a model's error from its HTTP status, or from its text where the agent gives only that. */
export function classifyModelError(text: string, reportedStatus?: number | null): FailureCode {
  const status = reportedStatus ?? Number(/API Error\D{0,30}(\d{3})\b/.exec(text)?.[1]);

  if (/credit balance|billing|exceeded your current quota/i.test(text) || status === 402) return 'quota';
  if (/prompt is too long|context (length|window)/i.test(text) || status === 413) return 'context_too_long';
  if (status === 401 || status === 403 || /invalid api key|failed to authenticate/i.test(text)) return 'auth';
  if (status === 429 || /rate.?limit|hit your limit/i.test(text)) return 'rate_limit';
  if (status >= 500 || /overloaded|unable to connect|connection error/i.test(text)) return 'provider_down';
  return 'agent_error';
}
