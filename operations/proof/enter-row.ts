import { isDeepStrictEqual } from 'node:util';
import { pick } from '../../domain/common/pick';
import { endOfRow } from '../../domain/proof/row-end';
import { NO_CHANGES } from '../../domain/run/run';
import type { SandboxSpec } from '../../domain/run/spec';
import type { NodeRun, StoredRun } from '../../domain/run/stored';
import type { Db } from '../../store/database';
import { appendOnce } from '../../store/events';
import { endRun } from '../runs/lifecycle';
import { createChild } from '../workflows/create-child';
import type { ReadyRow } from './plan';
import { earlierVerdicts } from './results';

/** The caller holds the tree's lock. */
export async function enterRow(
  tx: Db,
  proof: StoredRun<'proof'>,
  row: ReadyRow,
  tries: NodeRun[],
): Promise<void> {
  const { name, title, command, tree, commit, differs } = row;
  const { protect, ...settings } = proof.spec.sandbox;
  const spec: SandboxSpec = { ...settings, ...(!differs && protect && { protect }), title, prompt: command };
  const before = tries.filter(({ nodeId }) => nodeId === name);
  const original = proof.spec.afresh ? undefined : await reusable(tx, proof, row, spec, before.length);

  const run = await createChild(tx, proof, {
    kind: 'gate',
    nodeId: name,
    attempt: before.length + 1,
    retry: before.length,
    follows: before.slice(-1).map(({ id }) => id),
    spec,
    input: { row: { tree, of: proof.commit } },
    baseCommit: commit,
    commit,
    changes: NO_CHANGES,
    reusedFromRunId: original?.id,
  });
  if (!original) return;
  const text = `Reused from run ${original.id}, which ran the same command on the same files and has the log.`;
  await appendOnce(tx, run.id, 'reused', [{ type: 'notice', text }]);
  await endRun(tx, run, endOfRow(run, pick(original, 'status', 'outcome', 'failure', 'exitCode')));
}

/** A row that decides the gate takes over only a pass, and only from a run that protected the same paths. */
async function reusable(
  db: Db,
  proof: StoredRun,
  { tree, differs }: ReadyRow,
  spec: SandboxSpec,
  tries: number,
): Promise<NodeRun | undefined> {
  // A repeat needs a further verdict.
  const last = (await earlierVerdicts(db, proof, tree, spec)).slice(tries).at(-1);
  if (differs || last?.type !== 'sandbox') return last;
  const isProtected = !spec.protect || isDeepStrictEqual(spec.protect, last.spec.protect);
  return last.status === 'succeeded' && isProtected ? last : undefined;
}
