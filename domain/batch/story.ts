// The lines in which a batch's own log tells what it did, and why.
import { counted } from '../common/text';
import type { Move } from './moves';
import { named } from './named';
import { basesOf, type BatchRows, CHILDREN, landingsOf } from './rows';

/** Undefined for a move that the list of children says enough about. */
export function tell(rows: BatchRows, move: Move): string | undefined {
  switch (move.type) {
    case 'verifyBase': {
      const before = basesOf(rows).at(-1);
      if (before?.originCommit === move.commit) return 'The base gave no verdict, and is verified again.';
      const commit = move.commit.slice(0, 7);
      if (!before) return `Verifying the base, ${commit}.`;
      const landing = landingsOf(rows).at(-1);
      return landing?.outcome === 'moved' && landing.position > before.position
        ? `The items are held back, since the base has moved. It is now at ${commit}, and is verified first.`
        : `The base is now at ${commit}, and is verified again.`;
    }
    case 'work': {
      const hasBegun = rows.all.some(({ nodeId }) => nodeId !== CHILDREN.base);
      if (hasBegun || move.key !== rows.items[0]?.key) return undefined;
      const verdict =
        move.mayFail.length > 0
          ? `Red on the base, and so no item's fault: ${named(move.mayFail)}`
          : 'The base is green';
      return `${verdict}. Work begins on ${counted(rows.items.length, 'item')}.`;
    }
    case 'combine': {
      if (move.nodeId === CHILDREN.candidate) {
        return `Putting ${counted(move.patches.length, 'item')} together.`;
      }
      const approved = counted(move.patches.length, 'approved item');
      return move.nodeId === CHILDREN.approved
        ? `Putting ${approved} together on the present base.`
        : undefined;
    }
    case 'sendBack':
      return `${move.why}, and goes back to its agent.`;
    case 'leaveOut':
      return `${move.key} is left out. ${move.failure.message}`;
    case 'ask': {
      const waits = `Waiting for a decision on ${counted(move.offer.items.length, 'item')}.`;
      return move.reason ? `${move.reason} ${waits}` : waits;
    }
    case 'land': {
      const { land, items } = move.spec;
      const what = `${land === 'merge' ? 'Landing' : 'Publishing'} ${named(items.map(({ key }) => key))}`;
      const hasMoved = landingsOf(rows).at(-1)?.outcome === 'moved';
      return hasMoved ? `${what}, now verified on the base that has moved.` : `${what}.`;
    }
    default:
      return undefined;
  }
}
