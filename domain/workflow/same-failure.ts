// A gate that fails the same way again and again, and what to tell a person about it.
import { isDeepStrictEqual } from 'node:util';
import { type Failure, failure } from '../run/failure';
import type { Feedback, NodeReport } from '../run/feedback';

/** What differs between two runs of one command. A plain count stays, since it may show progress. */
const INCIDENTAL = new RegExp(
  [
    /\d{4}-\d\d-\d\d[T ]\d\d[:_]\d\d[\d:_.]*Z?/,
    /\b\d\d?:\d\d(:\d\d)?([.,]\d+)?/,
    /\(?\b\d+(\.\d+)? ?(ns|[uµm]s|s|secs?|seconds?|m|min)\b\)?/,
    /\b(node:|pid[ =:]*|seed[ =:]*|127\.0\.0\.1:|localhost:)\d+/,
    /\b\d+\.\d+/,
    /\/tmp\/\S+/,
    /\b0x[\da-f]+|\b(?=\d*[a-f])[\da-f]{8}[\da-f-]*/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'gi',
);

export function failsTheSameWay(before: Feedback | undefined, now: Feedback): boolean {
  const gist = (feedback: Feedback): string[] => [feedback, ...feedback.failed].map(gistOf).sort();
  return before !== undefined && isDeepStrictEqual(gist(before), gist(now));
}

/** Tests that run side by side end in any order. */
function gistOf({ node, outcome, message, logTail }: NodeReport): string {
  const lines = `${message ?? ''}\n${logTail}`.replace(INCIDENTAL, '').split('\n');
  return JSON.stringify([node, outcome, lines.map((line) => line.replace(/[\s=]+/g, ' ').trim()).sort()]);
}

const RED_BASE =
  'It already fails in that way on the commit that the run began from. Read its log, then mend that commit or the gate, or tell the agent how.';

export function stuckAt(gate: string, agent: string, wasRedBefore: boolean): Failure {
  return failure(
    'stuck',
    `${gate} has failed the same way twice on one commit, since ${agent} changed nothing`,
    wasRedBefore
      ? RED_BASE
      : "More visits would not help. Read the gate's log and the agent's answer, then tell the agent what it lacks.",
  );
}

/** For a loop that has used its visits, where more of them are not the remedy. */
export function adviceOnLoop(
  gate: string,
  { wasRedBefore, neverDiffered }: { wasRedBefore: boolean; neverDiffered: boolean },
): string | undefined {
  if (wasRedBefore) return `${gate} still fails. ${RED_BASE}`;
  if (!neverDiffered) return undefined;
  return `${gate} failed the same way at the first visit and the last, so the cause may lie outside the work. Read its log, and see whether it passes on the commit that the run began from.`;
}
