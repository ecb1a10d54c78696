import { conflict } from '../../domain/common/refusal';
import type { Scope } from '../../domain/common/shapes';
import { evidenceOf } from '../../domain/receipt/evidence';
import type { GateEntry, Receipt } from '../../domain/receipt/receipt';
import { coversAllWork } from '../../domain/run/run';
import { commitLeftBy, isStarted, type Started, type StoredRun } from '../../domain/run/stored';
import { maskTokens } from '../../domain/tokens/mask';
import type { Db } from '../../store/database';
import { loadMessages } from '../../store/messages';
import { findTree, loadJudges, selectModels } from '../../store/receipts';
import { loadRun, loadRuns, readRun } from '../../store/runs';
import { artifactsOf } from '../artifacts/read';
import { claimOf, costOf, historyOf } from '../publishing/history';
import type { Services } from '../services';
import { rootOf } from '../work/repository';

export async function getReceipt({ db }: Services, scope: Scope, runId: string): Promise<Receipt> {
  const { status, finishedAt } = await readRun(db, scope, runId);
  const receipt = await findReceipt(db, runId);
  if (receipt) return receipt;
  throw conflict(
    finishedAt
      ? 'The run ended before it had a commit, so it has no receipt.'
      : `The run is still ${status}. Its receipt exists once it has ended, or asks for an approval.`,
  );
}

/** A workflow that is under way has that of its latest approval or end. */
export async function findReceipt(db: Db, runId: string): Promise<Receipt | undefined> {
  const run = await loadRun(db, runId);
  const [settled] =
    run.finishedAt || coversAllWork(run.kind)
      ? [run]
      : (
          await loadRuns(db, {
            rootRunId: run.rootRunId,
            ancestorIds: { has: runId },
            kind: { in: ['human', 'end'] },
          })
        ).slice(-1);
  return settled && isStarted(settled) ? { ...(await receiptOf(db, settled)), runId } : undefined;
}

/** Of the commit that the run has left or judged, with all that its tree says of that commit. */
export async function receiptOf(db: Db, run: StoredRun & Started): Promise<Receipt> {
  const { id: runId, projectId, originCommit } = run;
  const commit = commitLeftBy(run);
  const root = await rootOf(db, run);
  const history = await historyOf(db, root);
  const rootIds = history.map(({ id }) => id);
  const evidence = evidenceOf(commit, await loadJudges(db, root.id, commit));
  const defaults = await loadMessages(db, { run: { rootRunId: { in: rootIds } }, kind: 'default' });
  return {
    ...{ runId, commit, tree: await findTree(db, projectId, commit), originCommit },
    ...evidence,
    defaults: defaults.map(({ question, text }) => ({
      question: maskTokens(question?.text ?? ''),
      answer: maskTokens(text),
    })),
    artifacts: await artifactsWith(db, root, commit, evidence.gates),
    models: await selectModels(db, rootIds),
    ...costOf(history),
    claim: commit === originCommit ? null : ((await claimOf(db, root, commit)) ?? null),
  };
}

/** Those of the gates, and of the agents that left the commit. */
async function artifactsWith(
  db: Db,
  root: StoredRun,
  commit: string,
  gates: GateEntry[],
): Promise<Receipt['artifacts']> {
  const ofGates = gates.flatMap(
    ({ runId, proof }) => proof?.commands.map((command) => command.runId) ?? runId,
  );
  const runs = await loadRuns(db, {
    OR: [{ id: { in: ofGates } }, { rootRunId: root.id, kind: 'agent', commit }],
  });
  const artifacts = [];
  for (const run of runs) {
    const { runId, source, items } = await artifactsOf(db, run);
    artifacts.push(...items.map((item) => ({ ...item, runId, source })));
  }
  return artifacts;
}
