// Rule 4: a person is asked when nothing is working, or in time for `readyBy`. The candidate is then frozen.
import { counted, paragraphs } from '../common/text';
import { blockedBy } from '../workflow/needs';
import { afterLandings, type Moment, onPresentBase, type Situation } from './base';
import { combine, holds, isCombined } from './combinations';
import { named } from './mending';
import { type Move, WAIT } from './moves';
import type { Offer } from './offer';
import { approvalsOf, basesOf, CHILDREN, combinationsNamed, isOpen, isOwn } from './rows';
import { type Finished, isReady, mayBegin, type Standing } from './standings';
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
  const isTime = isDue || isQuiet(items);
  const notYet: Move = { type: 'wait', until: isDue ? undefined : dueAt };

  const tries = combinationsNamed(rows, CHILDREN.candidate);
  const begun = isDue && !isQuiet(items) ? tries.find(({ createdAt }) => createdAt >= dueAt) : undefined;
  const ready = readyAt(items, begun?.createdAt);
  if (ready.length === 0) return { move: WAIT };

  const round = roundOf(situation, ready);
  const last = tries.at(-1);
  if (isCombined(last) && holds(situation, last, round)) {
    const trial = verifyAndMend(situation, last, round);
    const isWaiting = 'move' in trial ? trial.move === WAIT : !isTime;
    return isWaiting ? { move: notYet } : trial;
  }
  if (!isTime) return { move: notYet };
  const title = `Put ${counted(round.length, 'item')} together`;
  const move = combine(situation, { nodeId: CHILDREN.candidate, title, tries }, round);
  // A newer base would have the approved items tried again, and a busy one would have that go on for ever.
  const onRightBase = setback ? afterLandings : onPresentBase;
  return { move: move.type === 'combine' ? onRightBase(situation, move) : move };
}

function isQuiet(items: Standing[]): boolean {
  return !items.some((item) => item.state === 'working' || mayBegin(item));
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
  reason?: string,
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
  const message = paragraphs(
    reason,
    `${counted(offer.items.length, 'item')} ${offer.items.length === 1 ? 'is' : 'are'} ready to land.`,
    unverified.length > 0 && `Unverified, since red on the base too: ${named(unverified)}.`,
  );
  return { type: 'ask', originCommit: base.originCommit, commit: combination.commit, offer, message };
}

/** The items of an offer that can still be approved: not one that was reopened or cancelled since, nor those that need it. */
export function stillOffered(items: Standing[], offer: Offer): Finished[] {
  const runIds = new Set(offer.items.map(({ runId }) => runId));
  const offered = items.filter(isReady).filter(({ visit }) => runIds.has(visit.id));
  return withoutLooseEnds(items, offered);
}

/** Those of `chosen` that need no ready item beyond them. */
export function withoutLooseEnds(items: Standing[], chosen: Finished[]): Finished[] {
  const keys = new Set(chosen.map(({ key }) => key));
  const others = items.filter((item) => isReady(item) && !keys.has(item.key)).map(({ key }) => key);
  const blocked = blockedBy(
    items.filter(({ state }) => state !== 'landed'),
    others,
  );
  return chosen.filter(({ key }) => !blocked.has(key));
}

/** An approval that waits gives way when it has nothing left to offer, or one of its items can be offered anew. */
export function withdrawal({ rows, items }: Moment): Move | undefined {
  const approval = approvalsOf(rows).at(-1);
  if (!approval?.offer || !isOpen(approval)) return undefined;
  const withdraw = (why: string): Move => ({
    type: 'cancel',
    rows: [approval],
    reason: `Withdrawn, since ${why}`,
  });
  if (stillOffered(items, approval.offer).length === 0)
    return withdraw('none of its items can land as it was offered');

  const offered = new Map(approval.offer.items.map(({ key, runId }) => [key, runId]));
  const renewed = items
    .filter(isReady)
    .find(({ key, visit }) => offered.has(key) && offered.get(key) !== visit.id);
  return renewed && isQuiet(items) ? withdraw(`${renewed.key} has new work`) : undefined;
}
