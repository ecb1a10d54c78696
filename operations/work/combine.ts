// The git of a `combine` run. Only its tip is stored as it ends, since each stored commit holds all before it.
import { patchMessage } from '../../domain/run/commit-message';
import type { StoredRun } from '../../domain/run/stored';
import {
  type Combination,
  combinationOf,
  type Patch,
  type SentBack,
} from '../../domain/workflow/combination';
import { git } from '../../integrations/git/command';
import type { Db } from '../../store/database';
import { readProject } from '../../store/projects';
import { loadRun, loadRuns } from '../../store/runs';
import { findChanges, holdCommit, type Range } from '../../store/work';
import { workspaceRedactor } from '../secrets/secrets';
import type { Services } from '../services';
import { type Applied, applyPatch, fingerprintOf } from './apply-patch';
import { storeCommit, storeDiff } from './commits';
import { lfsFilesIn } from './lfs-work';
import { commitAs, variablesOf } from './merge';
import { openPatches } from './patch-source';
import { sourcedOf } from './repository';
import { openSource, type Source } from './source';

type CombineRun = StoredRun<'combine'>;

const MAX_NAMED_FILES = 100;

/** A patch that clashes is passed over, with those that need it, so that one pass finds every clash. */
export async function combinePatches(
  services: Services,
  run: CombineRun,
  signal: AbortSignal,
): Promise<{ commit: string; output: Combination }> {
  const { patches } = run.spec;
  await using source = await openPatches(services, run, patches, signal, [run.baseCommit]);
  const redact = await workspaceRedactor(services, run);
  const output: Combination = { commits: [], clashes: [], empty: [], skipped: [] };
  const passedOver = new Set<string>();

  let onto = run.baseCommit;
  for (const patch of patches) {
    const { key } = patch;
    if (patch.needs.some((need) => passedOver.has(need))) {
      output.skipped.push(key);
      passedOver.add(key);
      continue;
    }
    const applied = await applyPatch(source.seenFrom(patch), patch, onto);
    if (applied.conflicts.length > 0) {
      const files = applied.conflicts.slice(0, MAX_NAMED_FILES).map((file) => redact(file));
      output.clashes.push({ key, onto, files });
      passedOver.add(key);
    } else if (await changesNothing(source, applied, onto)) {
      output.empty.push(key);
    } else {
      const commit = await commitPatch(services.db, source, patch, applied);
      output.commits.push({
        key,
        commit,
        fingerprint: await fingerprintOf(source, { from: onto, to: commit }),
      });
      onto = commit;
    }
  }

  await storeAlone(services, run, source, { from: run.baseCommit, to: onto });
  return { commit: onto, output };
}

/** Stores one of the commits of a finished run, so that another run can begin there. */
export async function storePrefix(
  services: Services,
  run: CombineRun,
  commit: string,
  signal: AbortSignal,
): Promise<void> {
  if (commit === run.commit || commit === run.baseCommit) return;
  await using source = await openSource(services, run, signal, [run.commit]);
  await storeAlone(services, run, source, { from: source.origin, to: commit });
}

/** Stores where a patch that clashed or was blamed goes on: `commit` is its work on top of the prefix `baseCommit`. */
export async function storeSentBack(
  services: Services,
  run: CombineRun,
  key: string,
  signal: AbortSignal,
): Promise<{ baseCommit: string } & Pick<SentBack, 'commit' | 'conflicts'>> {
  const { commits = [], clashes = [] } = combinationOf(run) ?? {};
  const place = commits.findIndex((each) => each.key === key);
  const clash = clashes.find((each) => each.key === key);
  const patch = run.spec.patches.find((each) => each.key === key);
  if (!patch || (place < 0 && !clash)) {
    throw new Error(`The run ${run.id} has neither a commit nor a clash of ${key}`);
  }

  const baseCommit = clash?.onto ?? commits[place - 1]?.commit ?? run.baseCommit;
  await storePrefix(services, run, baseCommit, signal);
  await using source = await openPatches(services, run, [patch], signal, [baseCommit]);
  const applied = await applyPatch(source.seenFrom(patch), patch, baseCommit);
  const commit = await commitPatch(services.db, source, patch, applied);
  // A pointer between conflict markers still needs its file, in case the agent keeps it.
  await storeAlone(services, run, source, { from: baseCommit, to: commit }, patch.to);
  const redact = await workspaceRedactor(services, run);
  return { baseCommit, commit, conflicts: applied.conflicts.map((file) => redact(file)) };
}

/** Stores the range's diff and its end, with only those files in Git LFS that it, or one of the `others`, has. */
async function storeAlone(
  services: Services,
  run: CombineRun,
  source: Source,
  range: Range,
  ...others: string[]
): Promise<void> {
  const { db } = services;
  const sourced = await sourcedOf(db, run);
  const files = await lfsFilesIn(source, [range.to, ...others, `^${source.origin}`]);
  const lfsBlobs = new Map(files.map(({ oid, blob }) => [oid, blob]));
  await holdCommit(db, run.id, range.to);
  await storeCommit(services, sourced, { ...source, lfsBlobs }, range.to);
  if (!(await findChanges(db, run.projectId, range))) await storeDiff(services, sourced, source, range);
}

async function changesNothing(
  { repo, signal }: Source,
  { tree, parents }: Applied,
  onto: string,
): Promise<boolean> {
  return parents.length === 1 && tree === (await git(['rev-parse', `${onto}^{tree}`], { repo, signal }));
}

/** Nothing of the `combine` run goes into the commit, so the same patch on the same prefix makes the same one. */
async function commitPatch(
  db: Db,
  source: Source,
  patch: Patch,
  { tree, parents }: Applied,
): Promise<string> {
  const { repo, signal } = source;
  const named = await loadRun(db, patch.runId);
  const branch = named.reusedFromRunId ? await loadRun(db, named.reusedFromRunId) : named;
  const [agent] = await loadRuns(db, {
    OR: [{ id: branch.id }, { parentRunId: branch.id }],
    kind: 'agent',
    commit: patch.to,
  });
  const { author } = await readProject(db, branch, branch.projectId);

  // Git walks history by its dates, so a commit must not be older than its parents.
  const before = await git(['show', '--no-patch', '--format=%ct', ...parents], { repo, signal });
  const ended = Math.floor(Date.parse(branch.finishedAt ?? branch.createdAt) / 1000);
  const date = `@${Math.max(ended, ...before.split('\n').map(Number))} +0000`;
  const message = patchMessage(patch, branch, agent);
  return commitAs(source, { tree, parents, message, date, author, variables: variablesOf(agent) });
}
