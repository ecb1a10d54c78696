// Keeps, or at least names, the work that is not in the run's commit.
import { statSync } from 'node:fs';
import { DIFF } from '../../domain/run/patch';
import type { Job } from '../../domain/sandbox/sandbox';
import { type Leftover, MAX_LEFTOVERS, OWN_WORK, patchFile } from '../saved-work';
import { readable } from './git';
import { takenFromBase } from './work/base-branch';
import { fit, patchOf, writeWithin } from './work/fit';
import type { Place } from './work/places';
import { contains, type Repository } from './work/repository';

const MAX_NAMED_FILES = 1000;

/** Writes a patch for each place. Together they may be as large as the work itself, whose `omitted` files are named first. */
export async function saveLeftovers(
  job: Job,
  { places, omitted, maxBytes }: { places: Place[]; omitted: string[]; maxBytes: number },
): Promise<Leftover[]> {
  const withoutPatch = (place: string, notKept: Leftover['notKept']): Leftover => ({
    place,
    baseCommit: job.baseCommit,
    shortstat: '',
    notKept,
  });
  const leftovers = omitted.length > 0 ? [withoutPatch(OWN_WORK, tooLarge(omitted))] : [];

  let room = maxBytes;
  for (const { name, repository, work } of places.slice(0, MAX_LEFTOVERS)) {
    if (!work) {
      leftovers.push(withoutPatch(name, { reason: 'unreadable', files: [], count: 0 }));
      continue;
    }
    const file = patchFile(leftovers.length + 1);
    const { git } = repository;
    const from = await startOf(repository, work.head);
    const kept = await fit(repository, { from, tree: work.tree, maxBytes: room }, async ({ tree }) =>
      writeWithin(await patchOf(repository, from, tree), file, room),
    );
    room -= statSync(file).size;
    const lost = [...work.tooLarge, ...kept.omitted];
    leftovers.push({
      place: name,
      baseCommit: from,
      shortstat: await git(...DIFF, '--shortstat', from, kept.tree),
      notKept: lost.length > 0 ? tooLarge(lost) : null,
    });
  }
  const more = places.length - MAX_LEFTOVERS;
  return more > 0 ? [...leftovers, withoutPatch(`${more} more places`, tooLarge([]))] : leftovers;
}

/** The commit that a place's work was made on. */
async function startOf(repository: Repository, head: string): Promise<string> {
  const base = repository.job.baseCommit;
  const fork = (await repository.git.ask('merge-base', base, head)) ?? base;
  const [taken] = await takenFromBase(repository, [head], fork);
  return taken && (await contains(repository, taken, fork)) ? taken : fork;
}

function tooLarge(paths: string[]): Leftover['notKept'] {
  return { reason: 'too_large', files: paths.slice(0, MAX_NAMED_FILES).map(readable), count: paths.length };
}
