export const MINUTE_MS = 60_000;
export const HOUR_MS = 3_600_000;
export const DAY_MS = 86_400_000;

const SECONDS_IN: Record<string, number> = { ms: 0.001, s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };

export const DURATION = /^(\d+(\.\d+)? ?(ms|[smhdw]) ?)+$/;

/** Reads `90s`, `1.5h` or `1h 30m`. Undefined for anything else. */
export function durationSeconds(text: string): number | undefined {
  if (!DURATION.test(text)) return undefined;
  const parts = [...text.matchAll(/([\d.]+) ?([a-z]+)/g)];
  return parts.reduce((sum, [, amount, unit = '']) => sum + Number(amount) * (SECONDS_IN[unit] ?? 0), 0);
}
