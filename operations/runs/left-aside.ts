import type { Scope } from '../../domain/common/shapes';
import type { LeftAside } from '../../domain/run/left-aside';
import type { Page } from '../../domain/common/page';
import { notFound } from '../../domain/common/refusal';
import type { Run } from '../../domain/run/run';
import type { OpenBlob } from '../../store/blobs';
import type { Db } from '../../store/database';
import { findAsidePatch, selectLeftAside } from '../../store/left-aside';
import { readRun } from '../../store/runs';
import { refuseIfPruned } from './retention';
import type { Services } from '../services';

export async function listLeftAside({ db }: Services, scope: Scope, runId: string): Promise<Page<LeftAside>> {
  return { items: await leftAsideOf(db, await readRun(db, scope, runId)), nextCursor: null };
}

/** An approval and an end are about all the work so far. */
export function leftAsideOf(db: Db, run: Pick<Run, 'id' | 'kind' | 'rootRunId'>): Promise<LeftAside[]> {
  return selectLeftAside(db, run.kind === 'human' || run.kind === 'end' ? run.rootRunId : run.id);
}

export async function readAsidePatch(db: Db, run: Run, number: number): Promise<OpenBlob> {
  refuseIfPruned(run);
  const patch = await findAsidePatch(db, run.id, number);
  if (!patch) throw notFound('work left aside', String(number));
  return patch;
}
