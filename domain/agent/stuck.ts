// An agent is stuck when it makes the same calls and gets the same results, alone or in a short cycle.

export interface ToolCall {
  name: string;
  input: unknown;
  result: string;
}

export const LONGEST_CYCLE = 5;
/** Both count the calls since the cycle began. */
export const WARN_AFTER_CALLS = 10;
export const END_AFTER_CALLS = 18;

export interface Step {
  /** Stands for the call's `sameness`. */
  call: string;
  /** Stands for the files after it, where that is known. A call that leaves other files than last time has done something. */
  work?: string | undefined;
}

export interface Repeats {
  recent: Step[];
  /** The cycles that the agent has been warned of. */
  warnedOf: string[];
}

export const NO_REPEATS: Repeats = { recent: [], warnedOf: [] };

export interface Finding {
  verdict: 'warn' | 'stuck';
  /** How many of the latest calls make one round of the cycle. */
  period: number;
}

/** Each cycle gets one warning, however often the agent leaves it and comes back. */
export function afterCall(before: Repeats, step: Step): { repeats: Repeats; finding?: Finding } {
  const recent = [...before.recent, step].slice(-END_AFTER_CALLS);
  const repeats = { ...before, recent };
  const stuckPeriod = periodOf(recent, END_AFTER_CALLS);
  if (stuckPeriod) return { repeats, finding: { verdict: 'stuck', period: stuckPeriod } };

  const period = periodOf(recent, WARN_AFTER_CALLS);
  if (!period) return { repeats };
  const cycle = JSON.stringify(
    recent
      .slice(-period)
      .map(({ call }) => call)
      .sort(),
  );
  if (before.warnedOf.includes(cycle)) return { repeats };
  return { repeats: { recent, warnedOf: [...before.warnedOf, cycle] }, finding: { verdict: 'warn', period } };
}

/** The shortest period with which the last `count` calls repeat. */
function periodOf(steps: Step[], count: number): number | undefined {
  if (steps.length < count) return undefined;
  const last = steps.slice(-count);
  const periods = Array.from({ length: LONGEST_CYCLE }, (_, index) => index + 1);
  return periods.find((period) => last.slice(period).every((step, index) => isRepeat(step, last[index])));
}

function isRepeat({ call, work }: Step, earlier: Step | undefined): boolean {
  return call === earlier?.call && (!work || !earlier.work || work === earlier.work);
}

/** What differs between two runs of one command that did the same. A bare number is not among them: it may be progress. */
const INCIDENTAL = new RegExp(
  [
    // Dates and times
    String.raw`\b\d{4}-\d\d-\d\d(?:[T _][\d:_.,]{5,20}Z?)?`,
    String.raw`\b\d{1,2}:\d\d:\d\d(?:[.,]\d{1,9})?`,
    String.raw`\b1[7-9]\d{8}(?:\.?\d{3}){0,3}\b`,
    // Durations. Test runners leave out those that are too short.
    String.raw` \(\d{1,9}(?:\.\d{1,9})? ?m?s\)`,
    String.raw`\b(?:\d{1,3}m ?)?\d{1,9}(?:\.\d{1,9})? ?(?:[nuµm]?s|secs?|(?:milli)?seconds?)\b`,
    String.raw`\b(?:duration|elapsed|time|took)(?:_?ms)?\W{1,4}\d[\d:.]{0,20}`,
    // Ids
    String.raw`\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b`,
    String.raw`\b(?:0x[\da-f]{6,16}|(?=[a-f]{0,63}\d)(?=\d{0,63}[a-f])[\da-f]{7,64})\b`,
    String.raw`(?:\b(?:(?:pg?)?id|process|thread|seed|(?:request|trace|chunk|shell)[ _-]?id)|\(node)\W{1,4}[\w-]{0,40}\d[\w-]{0,40}`,
    String.raw`(?:localhost|127\.0\.0\.1):\d{5}\b`,
    String.raw`/tmp/[\w.-]{1,100}`,
  ].join('|'),
  'gi',
);

/** Equal for two calls that did the same and got the same. */
export function sameness({ name, input, result }: ToolCall): string {
  // A model words its description of one command anew each time.
  const subject =
    typeof input === 'object' && input && 'command' in input ? { ...input, description: undefined } : input;
  return JSON.stringify([name, subject, result.replace(INCIDENTAL, '')]);
}
