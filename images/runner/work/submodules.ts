// Work in a submodule belongs to another repository, so it can only be left aside.
import { CHECKOUT } from '../../layout';
import { submoduleJob } from '../checkout';
import { statsOf } from './baseline';
import { findWork, type Place } from './places';
import { openRepository, type Repository, treeOf } from './repository';

export async function placesInSubmodules({ job, hasAgentHistory, notices }: Repository): Promise<Place[]> {
  const places: Place[] = [];
  for (const { path, commit } of job.submodules) {
    // The removal of a submodule shows in the run's own diff.
    if (!statsOf(Buffer.from(`${CHECKOUT}/${path}`))?.isDirectory()) continue;
    const pinned = submoduleJob(job, commit);
    const open = (withHistory: boolean): Repository => ({
      ...openRepository(pinned, withHistory, path),
      notices,
    });
    const name = `the submodule ${path}`;
    const repository = open(hasAgentHistory);
    const found = await placesIn(repository, name)
      .catch(async () => placesIn(open(false), name))
      .catch(() => [{ name, repository }]);
    places.push(...found);
  }
  return places;
}

async function placesIn(repository: Repository, name: string): Promise<Place[]> {
  const { checkout, places } = await findWork(repository);
  const isChanged =
    checkout.tooLarge.length > 0 || checkout.tree !== (await treeOf(repository, repository.job.baseCommit));
  return [
    ...(isChanged ? [{ name, repository, work: checkout }] : []),
    ...places.map((place) => ({ ...place, name: `${place.name} of ${name}` })),
  ];
}
