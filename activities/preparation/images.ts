import type { UsedEnvironment } from '../../domain/environment/environment';
import { CORE_IMAGE, DEFAULT_IMAGE, imageTag } from '../containers/image';
import { ensureImage } from '../containers/image-supply';
import type { RunContext } from '../context';
import { progressOf } from '../progress';

/** Waits for the images that a run needs, as its log tells. Returns the sandbox's tag, and why it is that one. */
export async function supplyImages(
  context: RunContext,
  { image: wanted, toolchains, browser }: UsedEnvironment,
): Promise<{ image: string; reason: string }> {
  const { run } = context;
  const isPlainCommand = run.spec.agent === 'command' && toolchains.value.length === 0 && !browser.value;
  const { image, reason } =
    wanted.value === 'core' && !isPlainCommand
      ? { image: DEFAULT_IMAGE, reason: 'the run needs an agent or a tool, which core lacks' }
      : { image: imageTag(wanted.value), reason: wanted.reason };

  // Tools and agents are fetched in the default image, whichever the run uses.
  const helpers = image === CORE_IMAGE ? [CORE_IMAGE] : [CORE_IMAGE, DEFAULT_IMAGE];
  const services = Object.values(run.spec.services).map((service) => service.image);
  await ensureImages(context, [...helpers, image, ...services]);
  return { image, reason };
}

async function ensureImages(context: RunContext, tags: string[]): Promise<void> {
  for (const tag of new Set(tags)) await ensureImage(context, tag, progressOf(context), context.signal);
}
