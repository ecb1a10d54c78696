// Rule 2: each item is worked alone, in order, on top of those that it needs.
import { afterLandings, onBase, onPresentBase } from './base';
import { affordableItems } from './budget';
import { combine, holds, isCombined } from './combinations';
import { mendClash } from './mending';
import { type Move, WAIT } from './moves';
import { combinationsNamed, isMending, NEEDS_OF, rowsOfItem } from './rows';
import { roomLeft, type Situation } from './situation';
import { type Finished, hasPatch, mayBegin, patchesWithNeeds, type Standing } from './standings';

export function work(situation: Situation): Move[] {
  const room = Math.min(roomLeft(situation), affordableItems(situation.rows));
  return situation.items
    .filter(mayBegin)
    .slice(0, room)
    .map((item) => begin(situation, item));
}

function begin(situation: Situation, item: Standing): Move {
  const { rows, items, base } = situation;
  const { key } = item;
  const workOn = (baseCommit: string): Move => ({ type: 'work', key, baseCommit, ...onBase(situation) });
  // A pull request is merged without the batch, which then has to find that work on the base.
  const needsLanded = items.some((each) => each.state === 'landed' && item.needs.includes(each.key));
  const onRightBase = needsLanded ? onPresentBase : afterLandings;

  const needs = patchesWithNeeds(items, item.needs);
  const commit = needs.length === 0 ? base.originCommit : commitWithAll(situation, needs);
  if (commit) return onRightBase(situation, workOn(commit));

  const nodeId = NEEDS_OF + key;
  const since = rowsOfItem(rows, key).at(-1)?.position ?? 0;
  const tries = combinationsNamed(rows, nodeId).filter(({ position }) => position > since);
  const ground = withWhatTheyWereMendedOn(items, needs);
  const last = tries.at(-1);
  if (isCombined(last) && holds(situation, last, ground)) {
    const clashes = last.output.clashes.filter((clash) => ground.some((each) => each.key === clash.key));
    if (clashes.length > 0) return mendClash(situation, last, ground) ?? WAIT;
    return afterLandings(situation, workOn(last.commit));
  }
  const move = combine(situation, { nodeId, title: `What ${key} needs`, tries }, ground);
  if (move.type === 'stall') {
    return { type: 'leaveOut', key, originCommit: base.originCommit, failure: move.failure };
  }
  return move.type === 'combine' ? onRightBase(situation, move) : move;
}

/** The commit of the last of `needs`, if it was made on this base and on all the others as they are. So a chain needs no combination. */
function commitWithAll({ rows, items, base }: Situation, needs: Finished[]): string | undefined {
  const last = needs.at(-1);
  if (last?.visit.originCommit !== base.originCommit) return undefined;
  if (patchesWithNeeds(items, [last.key]).length < needs.length) return undefined;
  // A message reopens an item where it stood.
  const began = rowsOfItem(rows, last.key).find(({ baseCommit }) => baseCommit === last.visit.baseCommit);
  const isOnAll = needs.every((need) => need === last || need.visit.position < (began?.position ?? 0));
  return (isOnAll && last.visit.commit) || undefined;
}

/** An item that was mended has been fitted to those before it, and may not work without them. */
function withWhatTheyWereMendedOn(items: Standing[], needs: Finished[]): Finished[] {
  const mended = needs.findLast(({ visit }) => isMending(visit));
  if (!mended) return needs;
  const before = items.slice(0, items.indexOf(mended)).filter(hasPatch);
  const under = before.filter(({ visit }) => (visit.finishedAt ?? 0) <= mended.visit.createdAt);
  return patchesWithNeeds(
    items,
    [...under, ...needs].map(({ key }) => key),
  );
}
