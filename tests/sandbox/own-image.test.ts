import { prepare, USUAL_SETUPS } from '../agents/conformance';
import { FETCH_SECONDS, fetchingStack, printedBy } from '../support/fetching-stack';
import { alteredImage } from '../support/image';
import { bash, say } from '../support/model';
import { makeRepo } from '../support/repo';

jest.setTimeout(FETCH_SECONDS * 1000);

const STRIP =
  'rm -rf /opt/* /usr/local/*/* /usr/lib/*/libstdc++* /usr/lib/*/libgcc_s* /usr/bin/rg /bin/tar /bin/gzip';

let stack, api, image;
beforeAll(async () => {
  [stack, image] = await Promise.all([fetchingStack(), alteredImage(STRIP)]);
  api = stack.admin;
}, FETCH_SECONDS * 1000);
afterAll(() => stack.destroy());

test('an image without Node.js runs a command, and gets no toolchain', async () => {
  const project = await api.project(makeRepo({ '.nvmrc': '18' }).path, {
    image,
    setup: 'echo made > /tmp/made',
  });

  const run = await api.start('cat /tmp/made; command -v node || echo no node; echo work > new.txt', {
    project,
  });

  expect(await printedBy(run)).toEqual(['made', 'no node']);
  expect(String(await run.diff())).toContain('+work');
});

test('an image with an old Node.js keeps it', async () => {
  const old = await alteredImage(
    `${STRIP} && printf '#!/bin/sh\\necho v10.0.0' > /usr/bin/node && chmod +x /usr/bin/node`,
  );

  const run = await api.start('node --version', { project: await api.project(undefined, { image: old }) });

  expect(await printedBy(run)).toEqual(['v10.0.0']);
});

test.each(USUAL_SETUPS)('$agent comes as a part', async (setup) => {
  await using agent = await prepare({ ...setup, stack }, [
    bash('runtree --help && echo work > new.txt'),
    say('Done'),
  ]);

  const run = await agent.start('Work', await agent.api.project(undefined, { image }));

  await printedBy(run);
  expect(String(await run.diff())).toContain('+work');
  expect(await run.texts('notice')).toEqual([]);
});

test('an image that has neither Node.js nor glibc is refused', async () => {
  const other = await alteredImage(`${STRIP} /usr/bin/getconf /usr/bin/ldd`);

  const run = await api.start('true', { project: await api.project(undefined, { image: other }) });

  expect((await run.finished()).failure).toMatchObject({
    code: 'image_unusable',
    message: expect.stringContaining('The image has no glibc'),
  });
});
