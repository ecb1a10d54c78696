import { recall } from '../../domain/batch/frozen';
import type { Outcome } from '../../domain/batch/landing-end';
import { standingsOf } from '../../domain/batch/standings';
import { branchName } from '../../domain/publishing/branch-name';
import type { Publication } from '../../domain/publishing/publication';
import { RunFault } from '../../domain/run/failure';
import { ofType, type RunEnd, type StoredRun } from '../../domain/run/stored';
import type { Forge } from '../../integrations/forges/forge';
import { findPublication, findPush, insertPublication } from '../../store/publications';
import { loadRun } from '../../store/runs';
import { readRows } from '../batches/read';
import { historyOf } from '../publishing/history';
import type { Push } from '../publishing/push';
import { chooseTarget } from '../publishing/target';
import type { Services } from '../services';
import { forgeOf, remoteOf, rootOf } from '../work/repository';

export type Landing = StoredRun<'landing'>;

/** A landing, with where it goes and how far it had come as this step began. */
export interface Round extends Push {
  run: Landing;
  root: StoredRun<'batch'>;
  forge: Forge | null;
  /** To the publication's branch, which after a fast-forward is the base. */
  isPushed: boolean;
}

/** What a step has come to: an outcome, a failure, or something to wait for. */
export type Step = Outcome | { end: RunEnd } | { obstacle: string };

/** Ends a landing that has landed nothing. Its items stay ready, so `advice` says only what to mend. */
export function notLanded(cause: string, advice = 'Mend that, then approve the items again.'): RunFault {
  return new RunFault('publish_failed', cause, advice);
}

/** A cancel reaches a step only with its next heartbeat, so the rows are read before each push and merge. */
export class Cancelled extends Error {}

export async function stopIfCancelled({ db }: Services, { run, signal }: Round): Promise<void> {
  signal.throwIfAborted();
  // One of its items may have been cancelled or reopened, which the batch has yet to act on.
  const rows = await readRows(db, run.rootRunId);
  if (recall({ rows, items: standingsOf(rows), now: Date.now() })) throw new Cancelled();
  const { cancelRequestedAt, finishedAt } = await loadRun(db, run.id);
  if (cancelRequestedAt ?? finishedAt) throw new Cancelled();
}

export async function openRound(services: Services, run: Landing, signal: AbortSignal): Promise<Round> {
  const { db } = services;
  const root = ofType(await rootOf(db, run), 'batch');
  const known = {
    run,
    root,
    history: await historyOf(db, root),
    remote: await remoteOf(services, root),
    signal,
  };
  return {
    ...known,
    publication: (await findPublication(db, run.id)) ?? (await planPublication(services, known)),
    forge: await forgeOf(services, root),
    isPushed: (await findPush(db, run.id)) !== null,
  };
}

/** Rounds that are merged come one after another, and share a branch. Others are open side by side. */
async function planPublication(
  { db }: Services,
  { run, root, history, remote, signal }: Omit<Round, 'publication' | 'forge' | 'isPushed'>,
): Promise<Publication> {
  const { land, round } = run.spec;
  const branch =
    branchName(root.title, history[0].id) + (land === 'pull_request' && round > 1 ? `-${round}` : '');
  return insertPublication(db, {
    ...(await chooseTarget(db, remote, history, branch, signal)),
    branch,
    runId: run.id,
    rootRunId: root.id,
    projectId: run.projectId,
    origin: run.originCommit,
    commit: run.commit,
  });
}
