import { hash, randomUUID } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { pack } from 'tar-stream';
import { listMarks } from '../../activities/containers/image-marks';
import { ensureImage } from '../../activities/containers/image-supply';
import { alteredImage } from '../support/image';
import { docker } from '../support/stack';
import { webServer } from '../support/web-server';

/** A Docker registry whose one image, tiny:1, holds one file. */
async function dockerRegistry() {
  const archive = pack();
  archive.entry({ name: 'id' }, randomUUID());
  archive.finalize();
  const files = await buffer(archive);

  const digestOf = (blob) => `sha256:${hash('sha256', blob)}`;
  const paths = { '/v2/': '{}' };
  const stored = (kind, blob) => {
    paths[`/v2/tiny/blobs/${digestOf(blob)}`] = blob;
    return { mediaType: `application/vnd.docker.${kind}`, digest: digestOf(blob), size: blob.length };
  };
  const architecture = (await docker().version()).Arch;
  const config = { architecture, os: 'linux', rootfs: { type: 'layers', diff_ids: [digestOf(files)] } };
  const mediaType = 'application/vnd.docker.distribution.manifest.v2+json';
  const manifest = JSON.stringify({
    schemaVersion: 2,
    mediaType,
    config: stored('container.image.v1+json', JSON.stringify(config)),
    layers: [stored('image.rootfs.diff.tar.gzip', gzipSync(files))],
  });
  for (const name of ['1', digestOf(manifest)]) paths[`/v2/tiny/manifests/${name}`] = manifest;

  return webServer('http', ({ url }, response) => {
    if (paths[url] === manifest) response.setHeader('content-type', mediaType);
    return paths[url];
  });
}

async function supply(image) {
  const lines = [];
  await ensureImage({ engine: { docker: docker() }, settings: { pullsImages: true } }, image, (line) =>
    lines.push(line),
  );
  return lines;
}

test("a project's image is pulled once, and all who wait for it hear the progress", async () => {
  await using registry = await dockerRegistry();
  const image = `${registry.host}/tiny:1`;

  const heard = await Promise.all([supply(image), supply(image)]);
  const later = await supply(image);
  await docker().getImage(image).remove();
  const marks = (await listMarks(docker())).filter(({ tag }) => tag === image);
  for (const { volume } of marks) await docker().getVolume(volume).remove();

  const progress = [`Pulling the image ${image}`, 'Pulled layer 1 of 1', `Pulled the image ${image}`];
  expect(heard).toEqual([progress, progress]);
  expect(later).toEqual([]);
  expect(marks).toHaveLength(1);
});

test('an image that its registry lacks is named', async () => {
  await using registry = await dockerRegistry();

  await expect(supply(`${registry.host}/tiny:2`)).rejects.toMatchObject({
    failure: {
      code: 'image_missing',
      message: expect.stringMatching(/tiny:2, and could not pull it.*Correct its name/s),
    },
  });
});

test("a build that fails gives its command's last words", async () => {
  await expect(alteredImage('echo No space left >&2; false')).rejects.toMatchObject({
    failure: { code: 'image_missing', message: expect.stringMatching(/did not build: No space left/) },
  });
});
