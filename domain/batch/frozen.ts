// An approval and a landing are about exact patches, and their items may be reopened or cancelled while they wait.
import { blockedBy } from '../workflow/needs';
import type { Move } from './moves';
import type { Offer } from './offer';
import { approvalsOf, isOpen, type LandingRow, landingsOf } from './rows';
import { isQuiet, type Moment } from './situation';
import { type Finished, hasPatch, isReady, type Standing } from './standings';

/** The items that are ready with one of those patches, and need no ready item beyond them. */
export function readyAmong(items: Standing[], patches: { runId: string }[]): Finished[] {
  const runIds = new Set(patches.map(({ runId }) => runId));
  const ready = items.filter(isReady);
  const others = ready.filter(({ visit }) => !runIds.has(visit.id)).map(({ key }) => key);
  const offBase = items.filter(({ state }) => state !== 'landed');
  const blocked = blockedBy(offBase, others);
  return ready.filter(({ key, visit }) => runIds.has(visit.id) && !blocked.has(key));
}

export function stillOffered(items: Standing[], offer: Offer): Finished[] {
  return readyAmong(items, offer.items);
}

/** An approval that waits gives way when it has nothing left to offer, or one of its items can be offered anew. */
export function withdrawal(moment: Moment): Move | undefined {
  const { rows, items } = moment;
  const approval = approvalsOf(rows).at(-1);
  if (!approval?.offer || !isOpen(approval)) return undefined;
  if (stillOffered(items, approval.offer).length === 0) {
    return {
      type: 'cancel',
      rows: [approval],
      reason: 'Withdrawn, since none of its items can land as offered',
    };
  }

  const offered = new Map(approval.offer.items.map(({ key, runId }) => [key, runId]));
  const changed = items
    .filter(isReady)
    .find(({ key, visit }) => offered.has(key) && offered.get(key) !== visit.id);
  if (!changed || !isQuiet(moment)) return undefined;
  return { type: 'cancel', rows: [approval], reason: `Withdrawn, since ${changed.key} has new work` };
}

/** A landing may wait long for the forge, and is stopped if one of its items is reopened or cancelled meanwhile. */
export function recall({ rows, items }: Moment): Move | undefined {
  const landing = landingsOf(rows).at(-1);
  if (!landing || !isOpen(landing) || landing.isCancelled || isAsItWas(items, landing)) return undefined;
  return {
    type: 'cancel',
    rows: [landing],
    reason: 'Cancelled, since one of its items can no longer land as it was',
  };
}

export function isAsItWas(items: Standing[], landing: LandingRow): boolean {
  const runIds = new Set(items.filter(hasPatch).map(({ visit }) => visit.id));
  return landing.items.every(({ runId }) => runIds.has(runId));
}
