import {
  CONFLICT,
  ignore,
  installFilter,
  NOT_FOUND,
  removeContainer,
  resourceName,
} from '../activities/containers/engine';
import { FILL_LIMIT_SECONDS, type PartContext } from '../activities/containers/parts';
import { collectorParts } from '../activities/containers/sandbox';
import { deleteExpiredParts, selectParts } from '../store/parts';

/** Removes the parts that have expired, and what a worker left that was killed as it filled one. */
export async function removeUnusedParts(
  { db, engine, settings }: PartContext,
  now = Date.now(),
): Promise<void> {
  const { docker } = engine;
  const filters = installFilter(engine);
  const { Volumes } = await docker.listVolumes({ filters });
  // A younger one may be being filled.
  const old = Volumes.filter(
    ({ Name, CreatedAt }: { Name: string; CreatedAt?: string }) =>
      Name.startsWith(resourceName(engine, 'part-')) &&
      now - Date.parse(CreatedAt ?? '') > FILL_LIMIT_SECONDS * 1000,
  );
  if (old.length === 0) return;

  await deleteExpiredParts(db, settings.engine);
  const needed = [...(await selectParts(db, settings.engine)), ...Volumes.flatMap(collectorParts)];
  const containers = await docker.listContainers({ all: true, filters });
  for (const { Name } of old.filter(({ Name }) => !needed.some(({ volume }) => volume === Name))) {
    const fillers = containers.filter(({ Names }) => Names[0]?.startsWith(`/${Name}-`));
    for (const { Id } of fillers) await removeContainer(docker.getContainer(Id));
    // Docker refuses while a sandbox mounts it.
    await docker.getVolume(Name).remove().catch(ignore(CONFLICT, NOT_FOUND));
  }
}
