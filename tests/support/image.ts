import { hash } from 'node:crypto';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { pack } from 'tar-stream';
import { DEFAULT_IMAGE, hasImage } from '../../activities/containers/image';
import { docker } from './stack';

/** The default image, after a shell command has changed it. */
export async function alteredImage(command) {
  const dockerfile = `FROM ${DEFAULT_IMAGE}\nUSER root\nRUN ${command}\n`;
  const tag = `runtree-test:${hash('sha256', dockerfile).slice(0, 12)}`;
  if (await hasImage(docker(), tag)) return tag;

  const context = pack();
  context.entry({ name: 'Dockerfile' }, dockerfile);
  context.finalize();
  await text(await docker().buildImage(Readable.from(context), { t: tag, networkmode: 'none' }));
  return tag;
}
