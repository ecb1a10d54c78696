// Rule 4: a person is asked when nothing is working, or in time for `readyBy`. The candidate is then frozen.
import { counted } from '../common/text';
import { afterLandings, onPresentBase } from './base';
import { combine, holds, isCombined } from './combinations';
import { type Move, WAIT } from './moves';
import type { Offer } from './offer';
import { approvalsOf, basesOf, CHILDREN, combinationsNamed, isOwn } from './rows';
import { isQuiet, type Situation } from './situation';
import { type Finished, isReady, type Standing } from './standings';
import { roundOf, type Trial, type Verified, verifyAndMend } from './together';

/** One for a base that has moved, and one for the candidate. */
const VERIFICATIONS_AHEAD = 2;

/** Why approved items have not landed, and when they were approved. */
export interface Setback {
  reason: string;
  since: number;
}

/** The items together, once they are verified and it is time to ask. After a setback, that is at once. */
export function candidate(situation: Situation, setback?: Setback): Trial {
  const { rows, items, now } = situation;
  const dueAt = setback?.since ?? dueForReadyBy(situation);
  const isDue = dueAt !== undefined && now >= dueAt;
  const isTime = isDue || isQuiet(situation);
  const notYet: Move = { type: 'wait', until: isDue ? undefined : dueAt };

  const tries = combinationsNamed(rows, CHILDREN.candidate);
  const begun = isDue && !isQuiet(situation) ? tries.find(({ createdAt }) => createdAt >= dueAt) : undefined;
  const ready = readyAt(items, begun?.createdAt);
  if (ready.length === 0) return { move: WAIT };

  const round = roundOf(situation, ready);
  const last = tries.at(-1);
  if (isCombined(last) && holds(situation, last, round)) {
    const trial = verifyAndMend(situation, last, round);
    return 'verified' in trial && !isTime ? { move: notYet } : trial;
  }
  if (!isTime) return { move: notYet };
  const title = `Put ${counted(round.length, 'item')} together`;
  const move = combine(situation, { nodeId: CHILDREN.candidate, title, tries }, round);
  // A newer base would have the approved items tried again, and a busy one would have that go on for ever.
  const onRightBase = setback ? afterLandings : onPresentBase;
  return { move: move.type === 'combine' ? onRightBase(situation, move) : move };
}

/** It brings forward only the first approval. */
function dueForReadyBy({ rows }: Situation): number | undefined {
  if (rows.readyBy === null || approvalsOf(rows).some(isOwn)) return undefined;
  const durations = basesOf(rows).map(({ status, createdAt, finishedAt }) =>
    status === 'succeeded' && finishedAt ? finishedAt - createdAt : 0,
  );
  return Date.parse(rows.readyBy) - VERIFICATIONS_AHEAD * Math.max(...durations);
}

/** Once time is short, a late item must not make the verification begin again. */
function readyAt(items: Standing[], time = Infinity): Finished[] {
  const ready = items.filter(isReady);
  const inTime = ready.filter(({ visit }) => (visit.finishedAt ?? 0) <= time);
  return inTime.length > 0 ? inTime : ready;
}

export function ask(
  { rows, base }: Situation,
  { combination, verification, entries }: Verified,
  reason: string | null,
): Move {
  const listed = (state: Standing['state']): Offer['items'] =>
    entries
      .filter(({ item }) => item.state === state)
      .map(({ key, runId, fingerprint, item: { title, needs } }) => ({
        key,
        title,
        runId,
        fingerprint,
        needs,
      }));
  const { unverified } = verification;
  const offer: Offer = {
    items: listed('ready'),
    published: listed('published'),
    verificationId: verification.id,
    unverified,
    needsWaiver: rows.land === 'merge' && unverified.length > 0,
  };
  return { type: 'ask', originCommit: base.originCommit, commit: combination.commit, offer, reason };
}
