import type Docker from 'dockerode';
import type { Settings } from '../../settings';
import { hasImage, RECIPES } from './image';
import { buildImage, importedBase } from './image-build';
import { type Progress, type Report, SharedWork } from './image-progress';
import { pullImage } from './image-pull';

/** A worker's context is one. */
export interface Supplier {
  engine: { docker: Docker };
  settings: Pick<Settings, 'baseImage'>;
}

/** By tag. A process serves one engine. */
const underWay = new Map<string, SharedWork>();

/**
 * Builds a missing image of Runtree's, and pulls any other. All who need it meanwhile share that work, and
 * `signal` ends only this caller's wait. `progress` is awaited, line by line.
 */
export async function ensureImage(
  supplier: Supplier,
  tag: string,
  progress: Progress,
  signal?: AbortSignal,
): Promise<void> {
  if (await hasImage(supplier.engine.docker, tag)) return;
  const work =
    underWay.get(tag) ??
    new SharedWork((report) => supply(supplier, tag, report).finally(() => underWay.delete(tag)));
  underWay.set(tag, work);
  await work.follow(progress, signal);
}

async function supply(supplier: Supplier, tag: string, report: Report): Promise<void> {
  const { docker } = supplier.engine;
  if (tag === RECIPES.node.tag) {
    await buildImage(
      docker,
      RECIPES.node,
      supplier.settings.baseImage ?? (await importedBase(docker)),
      report,
    );
  } else if (tag === RECIPES.full.tag) {
    await ensureImage(supplier, RECIPES.node.tag, report);
    await buildImage(docker, RECIPES.full, undefined, report);
  } else {
    await pullImage(docker, tag, report);
  }
}
