import { conflict } from '../../domain/common/refusal';
import type { Scope } from '../../domain/common/shapes';
import { evidenceOf } from '../../domain/receipt/evidence';
import type { GateEntry, Receipt } from '../../domain/receipt/receipt';
import { coversAllWork } from '../../domain/run/run';
import { commitLeftBy, isStarted, type Started, type StoredRun } from '../../domain/run/stored';
import { maskTokens } from '../../domain/tokens/mask';
import type { Db } from '../../store/database';
import { loadMessages } from '../../store/messages';
import { findPolicyMet } from '../../store/publications';
import { findTree, loadJudges, runsOf, selectModels } from '../../store/receipts';
import { loadRun, loadRuns, readRun } from '../../store/runs';
import { artifactsOf } from '../artifacts/read';
import { workBehind } from '../policy/reviewed';
import { claimOf, costOf, type History, historyOf } from '../publishing/history';
import type { Services } from '../services';
import { itemOrRootOf } from '../work/repository';
import { partsOf, readRound } from './round';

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

/** A workflow that is under way has that of its latest approval or end, and a batch that of its latest round. */
export async function findReceipt(db: Db, runId: string): Promise<Receipt | undefined> {
  const run = await loadRun(db, runId);
  const settled = run.type === 'batch' ? await latestRound(db, run) : await settledIn(db, run);
  return settled && isStarted(settled) ? { ...(await receiptOf(db, settled)), runId } : undefined;
}

async function settledIn(db: Db, run: StoredRun): Promise<StoredRun | undefined> {
  if (run.finishedAt || coversAllWork(run.kind)) return run;
  const below = { rootRunId: run.rootRunId, ancestorIds: { has: run.id } };
  return (await loadRuns(db, { ...below, kind: { in: ['human', 'end'] } })).at(-1);
}

/** Once the batch has ended, what it has landed counts before what was rejected after that. */
async function latestRound(db: Db, batch: StoredRun): Promise<StoredRun | undefined> {
  const rounds = (await loadRuns(db, { parentRunId: batch.id, kind: { in: ['human', 'end'] } })).filter(
    partsOf,
  );
  const delivered = rounds.findLast(({ outcome }) => outcome === 'landed' || outcome === 'published');
  return (batch.finishedAt ? delivered : undefined) ?? rounds.at(-1);
}

/** Of the commit that the run has left or judged, with all that its tree, or its item of a batch, says of that commit. */
export async function receiptOf(db: Db, run: StoredRun & Started): Promise<Receipt> {
  const { id: runId, projectId, originCommit } = run;
  const commit = commitLeftBy(run);
  const work = await itemOrRootOf(db, run);
  const history: History = work.parentRunId ? [work] : await historyOf(db, work);
  const parts = partsOf(run);
  const round =
    parts && work.type === 'batch' ? await readRound(db, work, history, commit, parts) : undefined;
  const evidence = round?.evidence ?? evidenceOf(commit, await loadJudges(db, work.id, commit));
  const runs = runsOf(history, round?.visitIds ?? (work.parentRunId ? [work.id] : undefined));
  const defaults = await loadMessages(db, { run: runs, kind: 'default' });
  const hasClaim = commit !== originCommit && work.type !== 'batch';
  return {
    ...{ runId, commit, tree: await findTree(db, projectId, commit), originCommit },
    ...evidence,
    policy: await findPolicyMet(db, projectId, commit),
    defaults: defaults.map(({ question, text }) => ({
      question: maskTokens(question?.text ?? ''),
      answer: maskTokens(text),
    })),
    artifacts: await artifactsWith(db, work, commit, evidence.gates),
    models: await selectModels(db, runs),
    ...costOf(history),
    claim: hasClaim ? ((await claimOf(db, await workBehind(db, work), commit)) ?? null) : null,
  };
}

/** Those of the gates, and of the agents that left the commit. */
async function artifactsWith(
  db: Db,
  work: StoredRun,
  commit: string,
  gates: GateEntry[],
): Promise<Receipt['artifacts']> {
  const ofGates = gates.flatMap(
    ({ runId, proof }) => proof?.commands.map((command) => command.runId) ?? runId,
  );
  const runs = await loadRuns(db, {
    OR: [{ id: { in: ofGates } }, { rootRunId: work.rootRunId, kind: 'agent', commit }],
  });
  const artifacts = [];
  for (const run of runs) {
    const { runId, source, items } = await artifactsOf(db, run);
    artifacts.push(...items.map((item) => ({ ...item, runId, source })));
  }
  return artifacts;
}
