// A piece of work is a root with its successors, or an item of a batch with its visits. Usage counts what became of each.
import { hash } from 'node:crypto';
import type { RunFields, StoredRun } from '../run/stored';

/** Only a run whose piece began before its root, or is an item of a batch, has a `pieceId`. */
export function pieceOf({ pieceId, rootRunId }: Pick<RunFields, 'pieceId' | 'rootRunId'>): string {
  return pieceId ?? rootRunId;
}

/** The same in every batch that goes on with the item. */
export function pieceOfItem(batchPiece: string, key: string): string {
  return uuidFrom(batchPiece + key);
}

/** What goes on from merged work is a new piece. */
export function pieceAfter(merged: string): string {
  return uuidFrom(merged);
}

function uuidFrom(text: string): string {
  return hash('sha256', text).replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, '$1-$2-$3-$4-$5');
}

/** The runs whose work a run has pushed or landed. */
export function deliveredBy({ id, spec }: Pick<StoredRun, 'id' | 'spec'>): string[] {
  return spec.type === 'landing' ? spec.items.map(({ runId }) => runId) : [id];
}

type Judge = Pick<
  StoredRun,
  'kind' | 'spec' | 'input' | 'status' | 'outcome' | 'decidedBy' | 'reusedFromRunId'
>;

const JUDGING_TYPES = ['sandbox', 'proof', 'checks'];

/** What a gate or a person that has ended says of the commit. Undefined if the run gave no verdict on it. */
export function verdictOf(judge: Judge): 'accepted' | 'rejected' | undefined {
  const { kind, spec, status, outcome } = judge;
  if (judge.reusedFromRunId ?? judge.input.row) return undefined;
  if (kind === 'gate' && JUDGING_TYPES.includes(spec.type)) {
    if (status === 'succeeded') return 'accepted';
    return outcome === 'failed' ? 'rejected' : undefined;
  }
  if (spec.type !== 'human' || !judge.decidedBy || !outcome) return undefined;
  const saysNo = spec.choices.includes('approve')
    ? outcome !== 'approve'
    : /^(reject|rework)$/i.test(outcome);
  return saysNo ? 'rejected' : 'accepted';
}

type Agent = Pick<StoredRun, 'spec' | 'commit' | 'baseCommit' | 'visit' | 'reusedFromRunId'>;

/** An agent answers for the commit that it left if it changed something, or was sent back to and did not. */
export function answersForCommit({ spec, commit, baseCommit, visit, reusedFromRunId }: Agent): boolean {
  return (
    commit !== baseCommit || (visit > 1 && !reusedFromRunId && !(spec.type === 'sandbox' && spec.readOnly))
  );
}

/** A script, such as a formatter, goes over the work before it, so a verdict concerns that work too. */
export function commitBehindScript({ spec, commit, baseCommit }: Agent): string | null {
  return spec.type === 'sandbox' && spec.agent === 'command' && commit !== baseCommit ? baseCommit : null;
}
