import { randomUUID } from 'node:crypto';
import { Readable } from 'node:stream';
import { pack } from 'tar-stream';
import { hasImage } from '../../activities/containers/image';
import { importImage } from '../../activities/containers/image-bases';
import { listMarks, mark, markUsed } from '../../activities/containers/image-marks';
import { removeUnusedImages } from '../../jobs/images';
import { openDatabase } from '../../store/database';
import { insertPart, keepPartForGood } from '../../store/parts';
import { docker, sharedStack } from '../support/stack';

const DAY_SECONDS = 86_400;

let db, installId, repo;
beforeAll(async () => (db = openDatabase((await sharedStack()).record.databaseUrl)));
afterAll(() => db.$disconnect());

beforeEach(() => {
  installId = randomUUID().slice(0, 8);
  repo = `unused-${installId}`;
});
afterEach(async () => {
  for (const { Id } of await docker().listImages({ filters: { reference: [repo] } })) {
    await docker().getImage(Id).remove({ force: true });
  }
  for (const { volume } of await marks()) await docker().getVolume(volume).remove();
});

const marks = async () => (await listMarks(docker())).filter(({ tag }) => tag.startsWith(repo));

function sweep({ pullsImages = true } = {}) {
  const settings = { engine: installId, pullsImages, keep: { images: 30 * DAY_SECONDS } };
  return removeUnusedImages({ db, engine: { docker: docker(), installId }, settings });
}

/** With `daysAgo`, as if Runtree had pulled it then. */
async function image(name, daysAgo = undefined) {
  const archive = pack();
  archive.entry({ name: 'id' }, randomUUID());
  archive.finalize();
  const tag = await importImage(docker(), repo, name, Readable.from(archive));
  const { Id: id } = await docker().getImage(tag).inspect();
  if (daysAgo) await mark(docker(), { tag, id }, new Date(Date.now() - daysAgo * DAY_SECONDS * 1000));
  return tag;
}

test('only an image that Runtree has supplied, and that nobody has used for a month, is removed', async () => {
  const unused = await image('unused', 32);
  const recent = await image('recent', 28);
  const own = await image('own');
  await markUsed(docker(), own);
  const usedAgain = await image('used-again', 40);
  await markUsed(docker(), usedAgain);
  await docker()
    .getImage(await image('replaced', 40))
    .remove();
  const replaced = await image('replaced');
  await docker()
    .getImage(await image('removed-by-hand', 1))
    .remove();
  const inContainer = await image('in-container', 40);
  const container = await docker().createContainer({ Image: inContainer, Cmd: ['none'] });

  await sweep().finally(() => container.remove());

  expect(await hasImage(docker(), unused)).toBe(false);
  for (const tag of [recent, own, usedAgain, replaced, inContainer]) {
    expect([tag, await hasImage(docker(), tag)]).toEqual([tag, true]);
  }
  expect((await marks()).map(({ tag }) => tag).sort()).toEqual([inContainer, recent, usedAgain]);
});

test('a machine that may have no network keeps its images, also from another install on its engine', async () => {
  const cannotPull = await image('cannot-pull', 40);
  await sweep({ pullsImages: false });
  await sweep();

  const fetchedAhead = await image('fetched-ahead', 40);
  await insertPart(db, installId, { key: 'browser', volume: 'none' }, 1);
  await keepPartForGood(db, installId, 'browser');
  await sweep();

  expect([await hasImage(docker(), cannotPull), await hasImage(docker(), fetchedAhead)]).toEqual([
    true,
    true,
  ]);
});
