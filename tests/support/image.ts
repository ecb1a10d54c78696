import { hash } from 'node:crypto';
import { DEFAULT_IMAGE, hasImage } from '../../activities/containers/image';
import { buildImage } from '../../activities/containers/image-build';
import { docker } from './stack';

/** The default image, after a shell command has changed it. */
export async function alteredImage(command) {
  const Dockerfile = `FROM ${DEFAULT_IMAGE}\nUSER root\nRUN ${command}\n`;
  const tag = `runtree-test:${hash('sha256', Dockerfile).slice(0, 12)}`;
  if (!(await hasImage(docker(), tag))) {
    await buildImage(docker(), { tag, files: { Dockerfile }, args: {} }, {}, () => {});
  }
  return tag;
}

/** The default image with more of Debian's packages. */
export function imageWith(packages, afterwards = 'true') {
  return alteredImage(
    `apt-get update && apt-get install --yes --no-install-recommends ${packages} && ${afterwards}`,
  );
}
