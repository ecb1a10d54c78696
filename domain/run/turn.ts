// A run works in turns, each in a container of its own. A question ends a turn, and so does a finish with a message unread.
import { hash } from 'node:crypto';
import type { SandboxRun } from './stored';

export interface Turn {
  /** The run's. */
  id: string;
  /** Counts from 1. */
  turn: number;
}

/** Names a turn's container and token, and its files at the gateway, which takes each turn for a run. */
export function sandboxId({ id, turn }: Turn): string {
  if (turn === 1) return id;
  return hash('sha256', `${id}:${turn}`).replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, '$1-$2-$3-$4-$5');
}

/** The name of a step or a source of events that each turn has anew. */
export function inTurn({ turn }: Pick<Turn, 'turn'>, name: string): string {
  return turn === 1 ? name : `${name}@${turn}`;
}

/** The work that a turn goes on with: the last turn's, that of the attempt which a provider's limit ended, or what was sent back. */
export function unfinishedCommit({ turnCommits, input }: SandboxRun): string | undefined {
  return turnCommits.at(-1) ?? input.recovery?.commit ?? input.sentBack?.commit;
}
