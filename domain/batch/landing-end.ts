// How a landing ends, and how long it waits.
import { counted } from '../common/text';
import type { Publication } from '../publishing/publication';
import { failure, RunFault } from '../run/failure';
import type { Run } from '../run/run';
import { failedWith, SUCCEEDED } from '../run/status';
import type { RunEnd } from '../run/stored';
import { askAgain } from '../workflow/checks';
import type { LandingOutput, LandingSpec } from './landing';

export interface Landed {
  outcome: 'landed';
  /** With which the base took the round. */
  commit: string;
  isVerifiedTree: boolean;
}

export type Outcome = Landed | { outcome: 'published' } | { outcome: 'moved' };

/** Long enough for a review to come after a holiday, and short enough for one Temporal history. */
const MAX_WAIT_DAYS = 7;
const MAX_PAUSE_MS = 300_000;

export function endOfLanding(
  { spec, pullRequest }: Pick<Run, 'pullRequest'> & { spec: LandingSpec },
  { origin, commit, branch, base }: Publication,
  seen: Outcome,
  note?: string,
): RunEnd {
  const { outcome } = seen;
  const landed = outcome === 'landed' ? seen : { commit: null, isVerifiedTree: true };
  const output: LandingOutput = { commit: landed.commit, isVerifiedTree: landed.isVerifiedTree, pullRequest };
  const items = counted(spec.items.length, 'item');
  const as = landed.commit?.slice(0, 8) ?? '';
  if (!landed.isVerifiedTree) {
    const cause = `${items} landed on ${base} as ${as}, WHICH HAS NOT BEEN VERIFIED: its files are not those of ${commit.slice(0, 8)}. The base or the pull request changed just before the merge`;
    return { ...failedWith(failure('landed_unverified', cause)), outcome, output, message: null };
  }
  const text = {
    landed: commit === origin ? `${base} has ${items} already.` : `${items} landed on ${base} as ${as}.`,
    published: pullRequest
      ? `${items} went into ${pullRequest.url}`
      : `${items} went to ${branch}. The project has no forge to open a pull request on.`,
    moved: `Nothing has landed, since ${base} has moved on from ${origin.slice(0, 8)}.`,
  }[outcome];
  return { ...SUCCEEDED, outcome, output, message: [text, note].filter(Boolean).join('\n') };
}

/** In milliseconds. Throws once the time is up. */
export function askAgainAfter(elapsedMs: number, obstacle: string, leastSeconds: number): number {
  const later = askAgain({ elapsedMs, timeoutMs: MAX_WAIT_DAYS * 24 * 3_600_000 });
  if (later) return Math.max(Math.min(later.waitMs, MAX_PAUSE_MS), leastSeconds * 1000);
  const cause = `Nothing has landed in ${MAX_WAIT_DAYS} days. ${obstacle}`;
  throw new RunFault('timeout', cause, 'Mend that, then approve the items again.');
}
