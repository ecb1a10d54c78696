// The next moves of a batch are a pure function of its rows and the time.
import { ask, candidate } from './ask';
import { afterLandings, verifiedBase } from './base';
import { endOfBatch } from './ending';
import { recall, withdrawal } from './frozen';
import { land, landApproved, needsNoApproval } from './land';
import { type Move, WAIT } from './moves';
import { approvalsOf, type BatchRows, CHILDREN, isOpen, landingsOf } from './rows';
import type { Moment, Situation } from './situation';
import { isPending, standingsOf } from './standings';
import { work } from './work';

type Step = Exclude<Move, { type: 'stall' }>;

/** Never empty. Only items that begin come several at a time. `head` is given after the move `lookUp`. */
export function nextMoves(rows: BatchRows, now: number, head?: string): Step[] {
  const proposed = rows.isCancelled ? [] : proposals({ rows, items: standingsOf(rows), now, head });

  const due = proposed.filter((move) => move.type !== 'wait' && move.type !== 'stall');
  const alone = due.find(({ type }) => type !== 'work' && type !== 'combine');
  if (due.length > 0) return alone ? [alone] : due;

  const times = proposed.flatMap((move) => (move.type === 'wait' ? (move.until ?? []) : []));
  const stall = proposed.find((move) => move.type === 'stall');
  const isOver = (stall !== undefined || proposed.length === 0) && !rows.all.some(isOpen);
  if (isOver) return [{ type: 'end', end: endOfBatch(rows, stall?.failure) }];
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
  const { rows } = situation;
  if (landingsOf(rows).some(isOpen)) return WAIT;
  const approved = landApproved(situation);
  if (approved && 'move' in approved) return approved.move;
  if (approvalsOf(rows).some(isOpen)) return WAIT;

  const trial = candidate(situation, approved?.setback);
  if ('move' in trial) return trial.move;
  const { verified } = trial;
  const reason = approved?.setback.reason ?? null;
  return afterLandings(
    situation,
    needsNoApproval(situation, verified) ? land(situation, verified) : ask(situation, verified, reason),
  );
}

/** A landing is left to finish, since it may have changed the base already. */
function tidyUp(rows: BatchRows): Move[] {
  const open = rows.all.filter((row) => isOpen(row) && !row.isCancelled && row.nodeId !== CHILDREN.landing);
  return open.length > 0
    ? [{ type: 'cancel', rows: open, reason: 'Cancelled, since no item is left to land' }]
    : [];
}
