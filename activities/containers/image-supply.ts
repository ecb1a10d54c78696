import type Docker from 'dockerode';
import { messageOf } from '../../domain/common/text';
import { RunFault } from '../../domain/run/failure';
import type { Settings } from '../../server/settings';
import { CORE_IMAGE, DEFAULT_IMAGE, hasImage, RECIPES } from './image';
import { importedBase, importMicromamba, MICROMAMBA_BASE, NODE_BASE } from './image-bases';
import { buildImage } from './image-build';
import { markSupplied, markUsed } from './image-marks';
import { engineMessages, SharedWork, type Progress, type Report } from './image-progress';

/** The part of a worker's context that building and pulling need. */
export interface ImageContext {
  engine: { docker: Docker };
  settings: Pick<Settings, 'baseImage' | 'pullsImages'>;
}

/** The builds and pulls in progress. The tag is key enough, since a process serves one engine. */
const underWay = new Map<string, SharedWork>();

/**
 * Builds a missing image of Runtree's, and pulls any other. All who need it meanwhile share that work, and
 * `signal` ends only this caller's wait. `progress` is awaited, line by line.
 */
export async function ensureImage(
  context: ImageContext,
  tag: string,
  progress: Progress,
  signal?: AbortSignal,
): Promise<void> {
  if (await hasImage(context.engine.docker, tag)) return markUsed(context.engine.docker, tag);
  const work =
    underWay.get(tag) ??
    new SharedWork((report) => supply(context, tag, report).finally(() => underWay.delete(tag)));
  underWay.set(tag, work);
  await work.follow(progress, signal);
}

async function supply(context: ImageContext, tag: string, report: Report): Promise<void> {
  const { engine, settings } = context;
  if (tag === CORE_IMAGE) {
    await supplyCore(context, report);
  } else if (tag === RECIPES.node.tag) {
    await ensureImage(context, CORE_IMAGE, report);
    await buildImage(engine.docker, RECIPES.node, { BASE: await nodeBase(context, report) }, report);
  } else if (tag === RECIPES.full.tag) {
    await ensureImage(context, RECIPES.node.tag, report);
    const bases = { MICROMAMBA: await micromambaBase(context, report) };
    await buildImage(engine.docker, RECIPES.full, bases, report);
  } else if (settings.pullsImages) {
    await pullImage(engine.docker, tag, report);
  } else {
    throw new RunFault(
      'image_missing',
      `The Docker engine has no image ${tag}, and Runtree pulls none on its private engine or with RUNTREE_PULL_IMAGES=false`,
      "Pull or build it on the worker's engine yourself.",
    );
  }
  await markSupplied(engine.docker, tag);
}

/** `node` has all that `core` has, and may have been carried to an engine that can build nothing. */
async function supplyCore(context: ImageContext, report: Report): Promise<void> {
  const { docker } = context.engine;
  const [repo = '', tag] = CORE_IMAGE.split(':');
  if (await hasImage(docker, DEFAULT_IMAGE)) await docker.getImage(DEFAULT_IMAGE).tag({ repo, tag });
  else await buildImage(docker, RECIPES.core, { BASE: await nodeBase(context, report) }, report);
}

async function nodeBase(context: ImageContext, report: Report): Promise<string> {
  const base = context.settings.baseImage ?? (await importedBase(context.engine.docker)) ?? NODE_BASE;
  await ensureImage(context, base, report).catch((error: unknown) => {
    const nextStep =
      'If this engine cannot pull, load a Debian image with Node.js and name it in RUNTREE_BASE_IMAGE.';
    throw error instanceof RunFault ? new RunFault('image_missing', error.reason, nextStep) : error;
  });
  return base;
}

export async function micromambaBase(
  context: ImageContext,
  progress: Progress,
  signal?: AbortSignal,
): Promise<string> {
  const { docker } = context.engine;
  if (!context.settings.pullsImages && !(await hasImage(docker, MICROMAMBA_BASE))) {
    return importMicromamba(docker);
  }
  await ensureImage(context, MICROMAMBA_BASE, progress, signal);
  return MICROMAMBA_BASE;
}

export async function pullImage(docker: Docker, image: string, report: Report): Promise<void> {
  const failed = (cause: string): RunFault =>
    new RunFault(
      'image_missing',
      `The Docker engine has no image ${image}, and could not pull it: ${cause}`,
      "Correct its name, or pull or build it on the worker's engine yourself. Runtree pulls without a login.",
    );

  report(`Pulling the image ${image}`);
  const response = await docker.pull(image).catch((error: unknown) => {
    // Without an answer of the engine's, this is an outage, and no fault of the image.
    const answer = /^\(HTTP code \d+\) .*? - (.+)/s.exec(messageOf(error))?.[1];
    throw answer ? failed(answer) : error;
  });

  const layers = new Set<string | undefined>();
  let pulled = 0;
  for await (const { status, id, error } of engineMessages(response)) {
    if (error) throw failed(error);
    if (status === 'Pulling fs layer') layers.add(id);
    if (status === 'Pull complete') report(`Pulled layer ${++pulled} of ${layers.size}`);
  }
  report(`Pulled the image ${image}`);
}
