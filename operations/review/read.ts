import { Readable } from 'node:stream';
import { conflict, invalid, notFound, Refusal } from '../../domain/common/refusal';
import type { Scope } from '../../domain/common/shapes';
import type { FileQuery } from '../../domain/review/file';
import { diffRange, type DiffQuery, type Run } from '../../domain/run/run';
import { isFinal } from '../../domain/run/status';
import type { Db } from '../../store/database';
import { findAsidePatch } from '../../store/left-aside';
import { readRun } from '../../store/runs';
import { emptyPatch, readPatch } from '../../store/work';
import { refuseIfPruned } from '../runs/retention';
import type { Services } from '../services';
import { openChange } from './open-change';

interface Content {
  stream: Readable;
  length?: number;
}

/** Empty if the run left no changes. An approval and a run that asks have their diffs while they wait. */
export async function getDiff(
  services: Services,
  scope: Scope,
  runId: string,
  { since, aside }: DiffQuery,
): Promise<Content> {
  const { db } = services;
  const run = await readRun(db, scope, runId);
  if (aside) return readAsidePatch(db, run, aside);
  refuseIfUnfinished(run);
  if (since && since !== 'origin') return { stream: Readable.from(patchSince(services, scope, run, since)) };

  const range = diffRange(run, { since });
  if (range) refuseIfPruned(run);
  return range ? readPatch(db, run.projectId, range) : emptyPatch();
}

/** Only a file that the diff shows, since a viewer may read a run's changes, and not its whole repository. */
export async function getChangedFile(
  services: Services,
  scope: Scope,
  runId: string,
  { path, side = 'new', since }: FileQuery,
): Promise<Buffer> {
  const run = await readRun(services.db, scope, runId);
  refuseIfUnfinished(run);
  const missing = new Refusal('not_found', `The ${side} side of the run's diff has no file ${path}.`);
  // A person's choice for an item of a batch is about no commit.
  if (run.kind === 'human' && !since && !diffRange(run)) throw missing;
  using change = await openChange(services, scope, run, since);
  const files = { old: await change.find('old', path), new: await change.find('new', path) };
  const file = files[side];
  if (!file || files.old?.id === files.new?.id) throw missing;
  return await change.read(file);
}

async function* patchSince(
  services: Services,
  scope: Scope,
  run: Run,
  since: string,
): AsyncGenerator<Buffer> {
  if (!run.commit) throw invalid('since', 'needs a run that has left a commit, and this one has not');
  using change = await openChange(services, scope, run, since);
  yield* change.patch();
}

function refuseIfUnfinished({ kind, status, question }: Run): void {
  if (!isFinal(status) && kind !== 'human' && !question) {
    throw conflict(`The run is still ${status}. Its diff exists once it has ended.`);
  }
}

async function readAsidePatch(db: Db, run: Run, number: number): Promise<Content> {
  refuseIfPruned(run);
  const patch = await findAsidePatch(db, run.id, number);
  if (!patch) throw notFound('work left aside', String(number));
  return patch;
}
