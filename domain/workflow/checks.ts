// How the gate that waits for a forge's CI ends.
import { KB, shorten } from '../common/text';
import type { Check, CommitChecks, RequiredCheck } from '../forge/forge';
import { failure } from '../run/failure';
import { failedWith, SUCCEEDED } from '../run/status';
import type { RunEnd } from '../run/stored';
import { timedOut } from './step';

/** A forge learns of a commit's checks one by one. So once all have passed, it must stay quiet for this long. */
const QUIET_MS = {
  /** The forge names the checks that count, and they are there. */
  named: 5000,
  unknown: 30_000,
  /** A usual check is missing. It may be late, or one that runs only on the base branch. */
  incomplete: 300_000,
};
const MIN_PAUSE_MS = 1000;
const MAX_REPORTED = 50;
const MAX_LOGS_LENGTH = 12 * KB;

/** What is still to come, besides the checks that have been reported. */
export interface Expectations {
  required: RequiredCheck[];
  /** The names of checks that are likely to run, though nothing says that they must. */
  usual: string[];
}

export const NOTHING_EXPECTED: Expectations = { required: [], usual: [] };

export interface ChecksWait {
  elapsedMs: number;
  timeoutMs: number;
  /** Since the checks last changed. */
  steadyMs: number;
}

export function describeChecks(reported: CommitChecks, expected: Expectations): string {
  const { required, usual } = missingOf(reported, expected);
  const states = reported.checks.map(({ name, state }) => `${name}: ${state}`).sort();
  return [
    states.join(', ') || 'No check has been reported for this commit',
    required.length > 0 && `The forge still requires: ${required.join(', ')}`,
    usual.length > 0 && `These may still come: ${usual.join(', ')}`,
  ]
    .filter(Boolean)
    .join('. ');
}

export function judgeChecks(
  reported: CommitChecks,
  wait: ChecksWait,
  expected = NOTHING_EXPECTED,
): RunEnd | { waitMs: number } {
  const failed = reported.checks.filter(({ state }) => state === 'failed');
  if (failed.length > 0) return endOfFailedChecks(failed);

  const output = outputOf(reported.checks);
  const missing = missingOf(reported, expected);
  if (reported.state === 'succeeded' && missing.required.length === 0) {
    const quiet = namesItsChecks(expected) ? 'named' : missing.usual.length > 0 ? 'incomplete' : 'unknown';
    const leftMs = QUIET_MS[quiet] - wait.steadyMs;
    if (leftMs <= 0) return { ...SUCCEEDED, output };
    return { waitMs: Math.ceil(Math.min(leftMs, Math.max(wait.elapsedMs / 15, QUIET_MS.named))) };
  }
  // A cancelled check is no fault of the work, and is often run again.
  const cause = `The checks did not pass in time. ${describeChecks(reported, expected)}`;
  return askAgain(wait) ?? { ...timedOut(cause), output };
}

export function endOfFailedChecks(failed: Check[], advice?: string): RunEnd {
  const cause = `These checks failed: ${failed.map(({ name }) => name).join(', ')}`;
  return { ...failedWith(failure('checks_failed', cause, advice)), output: outputOf(failed) };
}

function outputOf(checks: Check[]): { checks: Check[] } {
  const shown = checks.slice(0, MAX_REPORTED);
  const share = Math.floor(MAX_LOGS_LENGTH / shown.length);
  return {
    checks: shown.map(({ log, description, ...check }) => ({
      ...check,
      description: shorten(description, 200),
      log: log?.slice(-share).toWellFormed(),
    })),
  };
}

/** Gitea puts the event into a job's name, as in `CI / test (push)`. */
export function jobOf(name: string): string {
  return name.replace(/ \((push|pull_request\w*)\)$/, '');
}

function namesItsChecks({ required }: Expectations): boolean {
  return required.length > 0 && required.every(({ isNamed }) => isNamed);
}

function missingOf({ checks }: CommitChecks, expected: Expectations): Record<keyof Expectations, string[]> {
  const present = new Set(checks.map(({ name }) => jobOf(name)));
  const usual = namesItsChecks(expected) ? [] : expected.usual;
  return {
    required: expected.required.flatMap(({ name, isMet }) => (isMet ? [] : name)).sort(),
    usual: [...new Set(usual.map(jobOf))].filter((name) => !present.has(name)).sort(),
  };
}

/** The pauses grow, so that even a year's wait takes only a few hundred calls. Undefined once the time is up. */
export function askAgain(
  { elapsedMs, timeoutMs }: Omit<ChecksWait, 'steadyMs'>,
  leastMs = MIN_PAUSE_MS,
): { waitMs: number } | undefined {
  if (elapsedMs >= timeoutMs) return undefined;
  return { waitMs: Math.ceil(Math.min(Math.max(elapsedMs / 15, leastMs), timeoutMs - elapsedMs)) };
}
