// Rule 1: the base is verified first, and so is each newer one, before anything is judged on it.
import { type Move, type OnBase, WAIT } from './moves';
import { sinceLastSuccess, tryAgain } from './no-verdict';
import { basesOf, CHILDREN, isOpen, type VerificationRow } from './rows';
import type { Moment, Situation } from './situation';

/** The latest base once it has its verdict, or else the move towards that. */
export function verifiedBase(moment: Moment): { base: VerificationRow } | { move: Move } {
  const { rows, now, head } = moment;
  const bases = basesOf(rows);
  const base = bases.at(-1);
  if (!base) {
    const commit = rows.originCommit ?? head;
    return { move: commit ? { type: 'verifyBase', commit } : { type: 'lookUp' } };
  }
  if (isOpen(base)) return { move: WAIT };
  if (base.status === 'succeeded') return { base };

  const again: Move = { type: 'verifyBase', commit: base.originCommit };
  const tries = sinceLastSuccess(bases).filter(({ originCommit }) => originCommit === base.originCommit);
  const move = tryAgain("The base's verification", tries, now, again);
  // The branch may have been repaired, or that commit forced off it.
  return { move: move.type === 'stall' ? unlessMoved({ ...moment, base }, move) : move };
}

export function onBase({ base }: Situation): OnBase {
  return { originCommit: base.originCommit, mayFail: base.unverified };
}

/**
 * `move`, unless the base branch turns out to have moved. A base that has only just been verified is taken as it is,
 * or a busy branch would keep the batch from ever getting further.
 */
export function onPresentBase(situation: Situation, move: Move): Move {
  const { rows, base } = situation;
  const isOld = rows.all.some(({ finishedAt }) => (finishedAt ?? 0) > (base.finishedAt ?? Infinity));
  return isOld ? unlessMoved(situation, move) : afterLandings(situation, move);
}

/** As `onPresentBase`, but it looks only if a landing has changed the base, or may have found it changed. */
export function afterLandings(situation: Situation, move: Move): Move {
  const { rows, base } = situation;
  const landings = rows.byNode.get(CHILDREN.landing) ?? [];
  const isOutdated = landings.some(({ finishedAt }) => (finishedAt ?? 0) > base.createdAt);
  return isOutdated ? unlessMoved(situation, move) : move;
}

function unlessMoved({ base, head }: Situation, move: Move): Move {
  if (head === undefined) return { type: 'lookUp' };
  return head === base.originCommit ? move : { type: 'verifyBase', commit: head };
}
