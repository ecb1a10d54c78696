// Turns what the agent left into a bundle of one commit, and a report of all that is not in it.
import { lstatSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Job } from '../../domain/sandbox/sandbox';
import { MAX_CARRIED_BYTES } from '../frames';
import { AGENT_HOME, BUNDLE_FILE, CHECKED_OUT, CHECKOUT, OUT } from '../layout';
import { LEFTOVERS, REPORT_FILE, type SaveReport } from '../saved-work';
import { fieldsOf, gitIn, onDisk, readable, throwIfDiskFull } from './git';
import { saveLeftovers } from './leftovers';
import { takenFromBase } from './work/base-branch';
import { isUntouched, readBaseline, statsOf } from './work/baseline';
import { writeBundle } from './work/bundle';
import { findWork, type Place, type Work } from './work/places';
import { changesBetween, contains, gitOn, openRepository, type Repository, treeOf } from './work/repository';
import { placesInSetupFolders } from './work/setup-folders';
import { makeReadable } from './work/stage';
import { placesInSubmodules } from './work/submodules';
import { tooLargeAmong } from './work/too-large';

const DRAFT = `${BUNDLE_FILE}.part`;

const HISTORY_LOST =
  'Git cannot read .git, so only the files are kept, without any commit, branch or stash of the agent.';

/** With `goesOn`, the agent has only paused, and will find this work in its next sandbox. */
export async function saveWork(job: Job, { goesOn = false } = {}): Promise<void> {
  makeReadable(CHECKOUT, OUT);
  for (const path of [BUNDLE_FILE, DRAFT, LEFTOVERS]) rmSync(path, { recursive: true, force: true });
  mkdirSync(LEFTOVERS);

  const untouched = job.mergeCommit ? await untouchedConflicts(job, goesOn) : [];
  const report = untouched.length > 0 ? dropMerge(untouched) : await saveAll(job);
  const isEmpty = report.notices.length + report.leftovers.length === 0 && !report.unresolved?.length;
  writeFileSync(REPORT_FILE, isEmpty ? '' : JSON.stringify(report));
  renameSync(DRAFT, BUNDLE_FILE);
}

/** In Base64. Undefined if it is too large for the end frame. */
export function readSmallBundle(): string | undefined {
  return lstatSync(BUNDLE_FILE).size > MAX_CARRIED_BYTES ? undefined : readFileSync(BUNDLE_FILE, 'base64');
}

/** Deletes what `saveWork` would not keep. */
export async function freeDiskSpace(): Promise<void> {
  makeReadable(CHECKOUT, AGENT_HOME);
  for (const name of readdirSync(AGENT_HOME)) rmSync(join(AGENT_HOME, name), { recursive: true });
  const git = (...args: string[]): Promise<string[]> =>
    gitIn(CHECKOUT).list(['-c', 'core.fsmonitor=false', ...args]);
  await git('clean', '--quiet', '--force', '-dX');
  for (const path of tooLargeAmong(CHECKOUT, await git('ls-files', '-z', '--others'), readBaseline('.'))) {
    rmSync(onDisk(CHECKOUT, path), { recursive: true });
  }
}

/** A binary file or a deletion clashes without markers, and staging it as it lies would silently drop one side. */
async function untouchedConflicts(job: Job, goesOn: boolean): Promise<string[]> {
  // If git cannot say what was staged, every conflict counts: those are the files that the baseline lacks.
  const repository = openRepository(job, false);
  const unmerged = await gitIn(CHECKOUT)
    .list(['diff-files', '--name-only', '--diff-filter=U', '-z'])
    .catch(async () =>
      (await changesBetween(repository, job.startCommit, job.mergeCommit ?? ''))
        .map(({ path }) => path)
        .filter((path) => !repository.baseline.has(path)),
    );
  const checkedOutAt = lstatSync(CHECKED_OUT).mtimeMs;
  // Markers stay for the agent to see, and the worker looks for them at the end.
  const search = ['grep', '--files-with-matches', '-z', '-I', '-E', '^<{7} '];
  const marked = new Set(
    goesOn
      ? await gitIn(CHECKOUT)
          .list(search)
          .catch(() => [])
      : [],
  );
  return unmerged
    .filter((path) => !marked.has(path))
    .filter((path) => (statsOf(onDisk(CHECKOUT, path))?.mtimeMs ?? NaN) <= checkedOutAt)
    .map(readable);
}

function dropMerge(conflicts: string[]): SaveReport {
  writeFileSync(DRAFT, '');
  const notice = `These conflicts were neither edited nor staged, so the merge is not kept: ${conflicts.join(', ')}`;
  return { notices: [notice], leftovers: [] };
}

async function saveAll(job: Job): Promise<SaveReport> {
  try {
    return await saveFrom(openRepository(job, true));
  } catch (error) {
    throwIfDiskFull(error);
    const { notices, leftovers } = await saveFrom(openRepository(job, false));
    return { notices: [HISTORY_LOST, ...notices], leftovers };
  }
}

async function saveFrom(repository: Repository): Promise<SaveReport> {
  const { job, notices } = repository;
  const maxBytes = job.limits.bundleMb * 1024 * 1024;
  const { checkout, places } = await findWork(repository);

  const sole = await solePlaceWithWork(repository, checkout, places);
  if (sole) notices.push(`The checkout is unchanged, so the work is taken from ${sole.name}.`);
  const omitted = await writeBundle(repository, sole?.work ?? checkout, { file: DRAFT, maxBytes });
  const aside = [
    ...(sole ? [] : places),
    ...(await placesInSubmodules(repository)),
    ...(await placesInSetupFolders(repository, checkout)),
  ];
  const leftovers = await saveLeftovers(job, { places: aside, omitted, maxBytes });
  return { notices, leftovers, unresolved: await untouchedBaseConflicts(repository, checkout) };
}

/** As above, for a merge that the agent began. The worker looks for the conflicts that have markers. */
async function untouchedBaseConflicts(repository: Repository, { merging = [] }: Work): Promise<string[]> {
  const { job, baseline, agentGit } = repository;
  if (job.mergeCommit || merging.length === 0) return [];
  if ((await takenFromBase(repository, merging, job.baseCommit)).length === 0) return [];
  const mergedAt = lstatSync(join(agentGit, 'MERGE_HEAD')).mtimeMs;
  const unmerged = await gitOn(repository, CHECKOUT, join(agentGit, 'index'))
    .list(['ls-files', '--unmerged', '-z'])
    .catch(() => []);
  return [...new Set(unmerged.map((line) => fieldsOf(line)[1]))]
    .filter((path) => {
      const file = onDisk(CHECKOUT, path);
      const isOneSide = !baseline.has(path) || isUntouched(file, baseline.get(path));
      return isOneSide && (statsOf(file)?.mtimeMs ?? NaN) <= mergedAt;
    })
    .map(readable);
}

/** The only place with work, if the checkout has none. It must descend from the starting commit, or it would undo earlier work. */
async function solePlaceWithWork(
  repository: Repository,
  checkout: Work,
  places: Place[],
): Promise<Place | undefined> {
  const { startCommit, mergeCommit } = repository.job;
  const [place] = places;
  if (!place?.work || places.length > 1 || mergeCommit || checkout.tooLarge.length > 0) return undefined;
  const isUnchanged = checkout.tree === (await treeOf(repository, startCommit));
  return isUnchanged && (await contains(repository, place.work.head, startCommit)) ? place : undefined;
}
