// Runs are read from Postgres, so that their history outlives Temporal's retention.
import type { Page } from '../../domain/common/page';
import type { Scope } from '../../domain/common/shapes';
import type { LeftAside } from '../../domain/run/left-aside';
import type { RunQuery } from '../../domain/run/requests';
import { coversAllWork, type Run } from '../../domain/run/run';
import { buildTree, type RunTree } from '../../domain/run/tree';
import { whyNobodyCanDecide } from '../../domain/workflow/check-approvers';
import type { Db } from '../../store/database';
import { selectLeftAside } from '../../store/left-aside';
import { selectMembers } from '../../store/members';
import { readRun, selectRuns, selectTree } from '../../store/runs';
import { readTask } from '../../store/tasks';
import { limitApprovers } from '../policy/approvers';
import type { Services } from '../services';
import { addPlaces } from './queue';

export async function getRun({ db }: Services, scope: Scope, runId: string): Promise<Run> {
  const run = await readRun(db, scope, runId);
  await addWarnings(db, scope, [run]);
  await addPlaces(db, scope, [run]);
  return run;
}

export async function listRuns({ db }: Services, scope: Scope, query: RunQuery): Promise<Page<Run>> {
  const page = await selectRuns(db, scope, query);
  await addWarnings(db, scope, page.items);
  await addPlaces(db, scope, page.items);
  return page;
}

export async function listTaskRuns(
  { db }: Services,
  scope: Scope,
  taskId: string,
  query: RunQuery,
): Promise<Page<Run>> {
  await readTask(db, scope, taskId);
  const page = await selectRuns(db, scope, { ...query, taskId });
  await addPlaces(db, scope, page.items);
  return page;
}

export async function getTree({ db }: Services, scope: Scope, runId: string): Promise<RunTree> {
  const runs = await selectTree(db, await readRun(db, scope, runId));
  await addWarnings(db, scope, runs);
  await addPlaces(db, scope, runs);
  return buildTree(runs, Date.now());
}

export async function listLeftAside({ db }: Services, scope: Scope, runId: string): Promise<Page<LeftAside>> {
  return { items: await leftAsideOf(db, await readRun(db, scope, runId)), nextCursor: null };
}

/** An approval and an end are about all the work so far. */
export function leftAsideOf(db: Db, run: Pick<Run, 'id' | 'kind' | 'rootRunId'>): Promise<LeftAside[]> {
  return selectLeftAside(db, coversAllWork(run.kind) ? run.rootRunId : run.id);
}

/** Gives a `warning` to each run that waits for nobody. It is not stored, since members join and leave meanwhile. */
export async function addWarnings(db: Db, scope: Scope, runs: Run[]): Promise<void> {
  let members;
  for (const run of runs) {
    if (run.finishedAt || run.spec.type !== 'human' || !run.spec.approvers) continue;
    members ??= await selectMembers(db, scope);
    run.warning = whyNobodyCanDecide(run.spec.approvers, members) ?? null;
  }
  await limitApprovers(db, scope, runs);
}
