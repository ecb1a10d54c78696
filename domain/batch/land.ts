// Rule 5: the tree that was verified lands. An approval belongs to each item's exact patch, on whatever base.
import { counted } from '../common/text';
import { ask, type Setback, withoutLooseEnds } from './ask';
import { afterLandings, type Moment, onPresentBase, type Situation } from './base';
import { combine, holds, isCombined } from './combinations';
import { deliveriesOf, openDeliveries, requestToRenew } from './deliveries';
import { named } from './mending';
import { type Move, WAIT } from './moves';
import type { ItemPatch } from './offer';
import {
  approvalsOf,
  type BatchRows,
  CHILDREN,
  combinationsNamed,
  isOpen,
  type LandingRow,
  landingsOf,
  type Row,
} from './rows';
import { type Finished, hasPatch, isReady, type Standing } from './standings';
import { pullRequestFinder, roundOf, type Verified, verifyAndMend, verifyOnly } from './together';

/** How often the base may move away under one decision before the person is asked again. */
export const MAX_MOVES = 5;

/** Items that may land without a further question. */
interface Approved {
  items: Finished[];
  /** The approval, or the request to push a pull request again. */
  by: Row;
  /** Whether the person left some of the offered items out. */
  isSubset: boolean;
  waived: string[];
}

/** Undefined if nothing is approved. */
export function landApproved(situation: Situation): { move: Move } | { setback: Setback } | undefined {
  const approved = toRenew(situation) ?? lastApproved(situation);
  if (!approved) return undefined;
  const step = troubleInLanding(situation, approved) ?? towardsLanding(situation, approved);
  const since = approved.by.finishedAt ?? 0;
  if ('trouble' in step) return { setback: { reason: step.trouble, since } };
  return step.move.type === 'stall' ? { setback: { reason: step.move.failure.message, since } } : step;
}

function toRenew({ rows, items }: Situation): Approved | undefined {
  const asked = approvalsOf(rows).at(-1)?.position ?? 0;
  for (const landing of openDeliveries(rows)) {
    const by = requestToRenew(rows, landing);
    const ready = by && by.position > asked ? readyAmong(items, landing.items) : [];
    if (by && ready.length > 0) return { items: ready, by, isSubset: false, waived: [] };
  }
  return undefined;
}

/** Items of different pull requests land one pull request at a time. */
function lastApproved({ rows, items }: Situation): Approved | undefined {
  const by = approvalsOf(rows).at(-1);
  if (by?.outcome !== 'approve' || !by.decided || !by.offer) return undefined;
  const ready = readyAmong(items, by.decided.items);
  const pullRequestOf = pullRequestFinder(rows);
  const first = ready.map(({ key }) => pullRequestOf(key)).find(Boolean);
  const next = ready.filter(({ key }) => pullRequestOf(key) === first);
  const isSubset = by.decided.items.length < by.offer.items.length + by.offer.published.length;
  return next.length > 0 ? { items: next, by, isSubset, waived: by.decided.waived } : undefined;
}

function readyAmong(items: Standing[], patches: { runId: string }[]): Finished[] {
  const runIds = new Set(patches.map(({ runId }) => runId));
  return withoutLooseEnds(
    items,
    items.filter(isReady).filter(({ visit }) => runIds.has(visit.id)),
  );
}

function troubleInLanding({ rows, items }: Situation, { by }: Approved): { trouble: string } | undefined {
  const landings = landingsOf(rows).filter(({ position }) => position > by.position);
  const last = landings.at(-1);
  if (
    landings.filter(({ outcome }) => outcome === 'moved').length >= MAX_MOVES &&
    last?.outcome === 'moved'
  ) {
    return {
      trouble: `The base moved ${MAX_MOVES} times while the items were being verified, so nothing has landed. Approve again when it is quieter.`,
    };
  }
  if (!last || last.status === 'succeeded' || !isAsItWas(items, last)) return undefined;
  return {
    trouble: last.failure ? `Nothing has landed. ${last.failure.message}` : 'The landing was cancelled.',
  };
}

function towardsLanding(situation: Situation, approved: Approved): { move: Move } | { trouble: string } {
  const { rows } = situation;
  const round = roundOf(situation, approved.items);
  const tries = combinationsNamed(rows, CHILDREN.approved).filter(
    ({ position }) => position > approved.by.position,
  );
  const combination = [tries.at(-1), combinationsNamed(rows, CHILDREN.candidate).at(-1)]
    .filter(isCombined)
    .find((row) => holds(situation, row, round));
  if (!combination) {
    const title = `Put ${counted(round.length, 'approved item')} together`;
    const move = combine(situation, { nodeId: CHILDREN.approved, title, tries }, round);
    return { move: move.type === 'combine' ? onPresentBase(situation, move) : move };
  }

  const trial = (approved.isSubset ? verifyOnly : verifyAndMend)(situation, combination, round);
  if (!('verified' in trial)) return trial;
  const news = whatWasNotApproved(rows, approved, trial.verified);
  if (!news) return { move: afterLandings(situation, land(situation, trial.verified)) };
  return {
    move: approvalsOf(rows).some(isOpen)
      ? WAIT
      : afterLandings(situation, ask(situation, trial.verified, news)),
  };
}

function whatWasNotApproved(
  rows: BatchRows,
  { waived }: Approved,
  { entries, verification }: Verified,
): string | undefined {
  const approvals = approvalByVisit(rows);
  const changed = entries.filter(
    ({ runId, fingerprint }) => fingerprint !== null && fingerprint !== approvals.get(runId)?.fingerprint,
  );
  if (changed.length > 0) {
    return `Put together again, these are no longer the patches that were approved: ${named(changed.map(({ key }) => key))}.`;
  }
  const red = rows.land === 'merge' ? verification.unverified.filter((name) => !waived.includes(name)) : [];
  return red.length > 0 ? `These are red on the base now, and were not waived: ${named(red)}.` : undefined;
}

/** The latest approval of each visit's patch. */
function approvalByVisit(rows: BatchRows): Map<string, ItemPatch & { approvalId: string }> {
  const patches = approvalsOf(rows).flatMap(({ id, outcome, decided }) =>
    outcome === 'approve' && decided ? decided.items.map((patch) => ({ ...patch, approvalId: id })) : [],
  );
  return new Map(patches.map((patch) => [patch.runId, patch]));
}

export function land({ rows, base }: Situation, { combination, verification, entries }: Verified): Move {
  const approvals = approvalByVisit(rows);
  const pullRequestOf = pullRequestFinder(rows);
  const open = entries
    .map(({ key, item }) => (isReady(item) ? pullRequestOf(key) : undefined))
    .findLast(Boolean);
  const round = open?.round ?? Math.max(0, ...deliveriesOf(rows).map((landing) => landing.round)) + 1;
  return {
    type: 'land',
    originCommit: base.originCommit,
    commit: combination.commit,
    spec: {
      type: 'landing',
      title: `${rows.land === 'merge' ? 'Land' : 'Publish'} ${counted(entries.length, 'item')}`,
      land: rows.land,
      round,
      items: entries.map(({ key, runId, commit }) => ({ key, runId, commit })),
      combinationId: combination.id,
      verificationId: verification.id,
      approvalIds: [...new Set(entries.flatMap(({ runId }) => approvals.get(runId)?.approvalId ?? []))],
      waived: verification.unverified,
    },
  };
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

function isAsItWas(items: Standing[], landing: LandingRow): boolean {
  const runIds = new Set(items.filter(hasPatch).map(({ visit }) => visit.id));
  return landing.items.every(({ runId }) => runIds.has(runId));
}
