// The children that led to a new one, which the views of a batch draw as arrows.
import type { Move } from './moves';
import { type BatchRows, CHILDREN, NEEDS_OF, type Row } from './rows';

export function followedBy(rows: BatchRows, move: Move): string[] {
  return causesOf(rows, move).flatMap((row) => row?.ownId ?? []);
}

function causesOf({ all, byNode, items }: BatchRows, move: Move): (Row | undefined)[] {
  const last = (nodeId: string): Row | undefined => byNode.get(nodeId)?.at(-1);
  const withId = (id: string): Row | undefined => all.findLast((row) => row.id === id);

  switch (move.type) {
    case 'verifyBase':
      return [last(CHILDREN.landing) ?? last(CHILDREN.base)];
    case 'work': {
      const ground = last(NEEDS_OF + move.key);
      const needs = items.find(({ key }) => key === move.key)?.needs ?? [];
      if (move.baseCommit === move.originCommit) return [last(CHILDREN.base), last(move.key)];
      return [...(ground?.commit === move.baseCommit ? [ground] : needs.map(last)), last(move.key)];
    }
    case 'combine':
      return move.nodeId === CHILDREN.approved
        ? [last(CHILDREN.approval), last(CHILDREN.base)]
        : move.patches.map(({ key }) => last(key));
    case 'verify':
      return [withId(move.combinationId)];
    case 'sendBack':
      return [withId(move.verificationId ?? move.combinationId)];
    case 'leaveOut':
      return [last(move.key)];
    case 'ask':
      return [withId(move.offer.verificationId)];
    case 'land':
      return [move.spec.verificationId, ...move.spec.approvalIds].map(withId);
    default:
      return [];
  }
}
