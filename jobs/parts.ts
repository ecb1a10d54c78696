import type Docker from 'dockerode';
import {
  CONFLICT,
  ignore,
  installFilter,
  NOT_FOUND,
  removeContainer,
  resourceName,
} from '../activities/containers/engine';
import { ONE_OFF } from '../activities/containers/one-off';
import { FILL_LIMIT_SECONDS, type PartContext } from '../activities/containers/parts';
import { collectorParts } from '../activities/containers/shape';
import { deleteExpiredParts, selectParts } from '../store/parts';

/** Removes the parts that have expired, and what a worker left that was killed as it filled one. */
export async function removeUnusedParts(
  { db, engine, settings }: PartContext,
  now = Date.now(),
): Promise<void> {
  const { docker } = engine;
  const filters = installFilter(engine);
  // What is younger may be at work on a fill.
  const isOld = (name: string, kind: string, createdAt: number): boolean =>
    name.replace(/^\//, '').startsWith(resourceName(engine, kind)) &&
    now - createdAt > FILL_LIMIT_SECONDS * 1000;

  for (const { Id, Names, Created } of await docker.listContainers({ all: true, filters })) {
    if (isOld(Names[0] ?? '', ONE_OFF, Created * 1000)) await removeContainer(docker.getContainer(Id));
  }

  await deleteExpiredParts(db, settings.engine);
  const { Volumes } = await docker.listVolumes({ filters });
  const needed = [...(await selectParts(db, settings.engine)), ...Volumes.flatMap(collectorParts)];
  for (const { Name, CreatedAt } of Volumes as (Docker.VolumeInspectInfo & { CreatedAt: string })[]) {
    if (!isOld(Name, 'part-', Date.parse(CreatedAt)) || needed.some(({ volume }) => volume === Name)) {
      continue;
    }
    // Docker refuses while a sandbox mounts it.
    await docker.getVolume(Name).remove().catch(ignore(CONFLICT, NOT_FOUND));
  }
}
