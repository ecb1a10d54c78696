import { CONFLICT, type Engine, ignore, INSTALL_LABEL, NOT_FOUND } from '../activities/containers/engine';
import { CORE_IMAGE, DEFAULT_IMAGE, RECIPES } from '../activities/containers/image';
import { dayOf, listMarks, mark, type Mark } from '../activities/containers/image-marks';
import type { PartContext } from '../activities/containers/parts';
import type { Settings } from '../server/settings';
import { selectParts } from '../store/parts';

/** A worker would build them again at once. */
const ALWAYS_NEEDED = [CORE_IMAGE, DEFAULT_IMAGE];

type Context = PartContext & { settings: Pick<Settings, 'pullsImages'> };

/** Removes the images that Runtree has built or pulled, and that no install on the engine has used for so long. */
export async function removeUnusedImages(
  context: Context,
  seconds = context.settings.keep.images,
): Promise<void> {
  const { docker } = context.engine;
  await unmarkGone(context.engine);
  await markOutdated(context.engine);
  await markNeeded(context);

  const marks = await listMarks(docker);
  const oldestKept = dayOf(new Date(Date.now() - seconds * 1000));
  for (const each of marks) {
    const isReplaced = marks.some(({ tag, id, day }) => tag === each.tag && id === each.id && day > each.day);
    const isUsed = marks.some(({ id, day }) => id === each.id && day >= oldestKept);
    if (!isReplaced && isUsed) continue;
    if (!isReplaced && !(await removeImage(context.engine, each))) continue;
    await docker.getVolume(each.volume).remove().catch(ignore(NOT_FOUND));
  }
}

/** False if it has to stay, as when a container has just been made of it. */
async function removeImage(engine: Engine, marked: Mark): Promise<boolean> {
  if (await isGone(engine, marked)) return true;
  return (await engine.docker.getImage(marked.tag).remove().catch(ignore(CONFLICT, NOT_FOUND))) !== undefined;
}

/** If a user gets such an image again, it is the user's. */
async function unmarkGone(engine: Engine): Promise<void> {
  for (const each of await listMarks(engine.docker)) {
    if (await isGone(engine, each)) {
      await engine.docker.getVolume(each.volume).remove().catch(ignore(NOT_FOUND));
    }
  }
}

async function isGone({ docker }: Engine, { tag, id }: Mark): Promise<boolean> {
  return (await docker.getImage(tag).inspect().catch(ignore(NOT_FOUND)))?.Id !== id;
}

/** Anybody's container is a use. So is the need of a machine that may be unable to get the image again. */
async function markNeeded({ db, engine: { docker }, settings }: Context): Promise<void> {
  const inUse = new Set((await docker.listContainers({ all: true })).map(({ ImageID }) => ImageID));
  const hasFetchedAhead = (await selectParts(db, settings.engine)).some(({ expiresAt }) => !expiresAt);
  const mayBeOffline = hasFetchedAhead || !settings.pullsImages;
  for (const each of await listMarks(docker)) {
    const isNeeded = ALWAYS_NEEDED.includes(each.tag) || (mayBeOffline && !isOutdated(each.tag));
    if (isNeeded || inUse.has(each.id)) await mark(docker, each);
  }
}

/** Release 0.1 marked none of its images. Another install on the engine may be of that release, and still need them. */
async function markOutdated({ docker, installId }: Engine): Promise<void> {
  const { Volumes } = await docker.listVolumes({ filters: { label: [INSTALL_LABEL] } });
  if (Volumes.some(({ Labels }) => Labels[INSTALL_LABEL] !== installId)) return;
  const marked = new Set((await listMarks(docker)).map(({ id }) => id));
  for (const { Id: id, RepoTags } of await docker.listImages()) {
    const tag = RepoTags?.find(isOutdated);
    if (tag && !marked.has(id)) await mark(docker, { tag, id });
  }
}

/** Whether it is another version of one of Runtree's own images. */
function isOutdated(tag: string): boolean {
  const repository = /^(runtree-[a-z]+:)[\da-f]{12}$/.exec(tag)?.[1];
  return Object.values(RECIPES).some(
    (own) => repository && own.tag.startsWith(repository) && own.tag !== tag,
  );
}
