// Rule 5: the tree that was verified lands. If the base has moved, the items are put together and verified again.
import { counted } from '../common/text';
import { approvalByVisit, type Approved, nextApproved, whatWasNotApproved } from './approved';
import { ask, type Setback } from './ask';
import { afterLandings, onPresentBase } from './base';
import { combine, holds, isCombined } from './combinations';
import { deliveriesOf, pullRequestFinder } from './deliveries';
import { isAsItWas } from './frozen';
import { type Move, WAIT } from './moves';
import { approvalsOf, CHILDREN, combinationsNamed, isOpen, landingsOf } from './rows';
import type { Situation } from './situation';
import { isReady } from './standings';
import { roundOf, type Verified, verifyAndMend, verifyOnly } from './together';

/** How often the base may move away under one decision before the person is asked again. */
const MAX_MOVES = 5;

/** Undefined if nothing is approved. */
export function landApproved(situation: Situation): { move: Move } | { setback: Setback } | undefined {
  const approved = nextApproved(situation);
  if (!approved) return undefined;
  const step = troubleInLanding(situation, approved) ?? towardsLanding(situation, approved);
  const since = approved.by.finishedAt ?? 0;
  if ('trouble' in step) return { setback: { reason: step.trouble, since } };
  return step.move.type === 'stall' ? { setback: { reason: step.move.failure.message, since } } : step;
}

function troubleInLanding({ rows, items }: Situation, { by }: Approved): { trouble: string } | undefined {
  const landings = landingsOf(rows).filter(({ position }) => position > by.position);
  const last = landings.at(-1);
  const moves = landings.filter(({ outcome }) => outcome === 'moved').length;
  if (last?.outcome === 'moved' && moves >= MAX_MOVES) {
    const advice = 'Approve again when it is quieter.';
    return { trouble: `The base moved ${moves} times while the items were being verified. ${advice}` };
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
  if (approvalsOf(rows).some(isOpen)) return { move: WAIT };
  return { move: afterLandings(situation, ask(situation, trial.verified, news)) };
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

/** Items that the base has already need no approval. If such a landing has gone wrong, a person is asked, or it would go on for ever. */
export function needsNoApproval({ rows, base }: Situation, { combination }: Verified): boolean {
  const last = landingsOf(rows).at(-1);
  const wentWrong = last !== undefined && last.commit === last.originCommit && last.outcome !== 'landed';
  return combination.commit === base.originCommit && !wentWrong;
}
