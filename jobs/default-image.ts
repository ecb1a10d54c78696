// The worker builds the default image in the background, since that takes minutes.
import { setTimeout as delay } from 'node:timers/promises';
import type Docker from 'dockerode';
import type { Logger } from 'pino';
import { CORE_IMAGE, DEFAULT_IMAGE, hasImage } from '../activities/containers/image';
import { ensureImage, type ImageContext } from '../activities/containers/image-supply';
import { messageOf } from '../domain/common/text';
import { type Check, failed, passed } from '../domain/engine/health';
import { MINUTE, SECOND } from './repeat';

const FIRST_PAUSE = 15 * SECOND;
const LONGEST_PAUSE = 30 * MINUTE;

const MISSING = failed('image', `${DEFAULT_IMAGE} is missing. The next run builds it.`);

/** What to report while the engine lacks the image. */
let state = MISSING;

/** Tries until it is there. A try goes on from the last layer that was finished, and runs that wait share it. */
export async function buildDefaultImage(context: ImageContext & { log: Logger }): Promise<void> {
  const progress = (line: string): void => {
    context.log.info(line);
    state = beingBuilt(line);
  };
  for (let pause = FIRST_PAUSE; ; pause = Math.min(pause * 2, LONGEST_PAUSE)) {
    try {
      state = beingBuilt();
      for (const tag of [CORE_IMAGE, DEFAULT_IMAGE]) await ensureImage(context, tag, progress);
      state = MISSING;
      return;
    } catch (error) {
      context.log.error({ err: error }, 'The sandbox image is missing, and will be tried again');
      state = failed('image', `${messageOf(error)} The worker keeps trying.`);
      await delay(pause, undefined, { ref: false });
    }
  }
}

export async function checkDefaultImage(docker: Docker): Promise<Check> {
  return (await hasImage(docker, DEFAULT_IMAGE)) ? passed('image', DEFAULT_IMAGE) : state;
}

function beingBuilt(line = ''): Check {
  const [, step, steps] = /^Step (\d+)\/(\d+)/.exec(line) ?? [];
  const progress = step ? `, at step ${step} of ${steps}` : '';
  const detail = `The agents and the compiler are being installed${progress}. Runs that need them wait.`;
  return { name: 'image', status: 'warning', detail };
}
