// The next moves of a batch are a pure function of its rows and the time.
import { ask, candidate, withdrawal } from './ask';
import { afterLandings, type Moment, type Situation, verifiedBase } from './base';
import { endOfBatch } from './ending';
import { land, landApproved, recall } from './land';
import { type Move, WAIT } from './moves';
import { approvalsOf, type BatchRows, isOpen, landingsOf } from './rows';
import { isPending, standingsOf } from './standings';
import { work } from './work';

export type Step = Exclude<Move, { type: 'stall' }>;

/** Never empty. Only items that begin come several at a time. `head` is given after the move `lookUp`. */
export function nextMoves(rows: BatchRows, now: number, head?: string): Step[] {
  const isIdle = !rows.all.some(isOpen);
  const proposed = rows.isCancelled ? [] : proposals({ rows, items: standingsOf(rows), now, head });

  const due = proposed.filter((move) => move.type !== 'wait' && move.type !== 'stall');
  const alone = due.find(({ type }) => type !== 'work' && type !== 'combine');
  if (due.length > 0) return alone ? [alone] : due;

  const times = proposed.flatMap((move) => (move.type === 'wait' ? (move.until ?? []) : []));
  const stall = proposed.find((move) => move.type === 'stall');
  if (isIdle && (stall ?? proposed.length === 0))
    return [{ type: 'end', end: endOfBatch(rows, stall?.failure) }];
  return [{ type: 'wait', until: times.length > 0 ? Math.min(...times) : undefined }];
}

/** None once there is nothing left to do. */
function proposals(moment: Moment): Move[] {
  const needless = withdrawal(moment) ?? recall(moment);
  if (needless) return [needless];
  if (!moment.items.some(isPending)) return tidyUp(moment.rows);

  const found = verifiedBase(moment);
  if ('move' in found) return [found.move];
  const situation = { ...moment, ...found };
  return [nextInRound(situation), ...work(situation)];
}

/** One thing at a time: a landing, then what is approved, then what is to be offered. */
function nextInRound(situation: Situation): Move {
  const { rows, base } = situation;
  const lastLanding = landingsOf(rows).at(-1);
  if (lastLanding && isOpen(lastLanding)) return WAIT;
  const approved = landApproved(situation);
  if (approved && 'move' in approved) return approved.move;
  if (approvalsOf(rows).some(isOpen)) return WAIT;

  const trial = candidate(situation, approved?.setback);
  if ('move' in trial) return trial.move;
  // There is nothing to approve in items that the base has already, unless landing them has gone wrong before.
  const isOnBase = trial.verified.combination.commit === base.originCommit;
  const wentWrong =
    lastLanding?.baseCommit === lastLanding?.commit && lastLanding && lastLanding.outcome !== 'landed';
  const move =
    isOnBase && !wentWrong
      ? land(situation, trial.verified)
      : ask(situation, trial.verified, approved?.setback.reason);
  return afterLandings(situation, move);
}

/** A landing is left to finish, since it may have changed the base already. */
function tidyUp(rows: BatchRows): Move[] {
  const landings = new Set<unknown>(landingsOf(rows));
  const open = rows.all.filter((row) => isOpen(row) && !row.isCancelled && !landings.has(row));
  return open.length > 0
    ? [{ type: 'cancel', rows: open, reason: 'Cancelled, since no item is left to land' }]
    : [];
}
