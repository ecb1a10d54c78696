import { randomUUID } from 'node:crypto';
import { installFilter, labels, resourceName } from '../../activities/containers/engine';
import { Gateway } from '../../activities/containers/gateway';
import { DEFAULT_IMAGE } from '../../activities/containers/image';
import { Filler } from '../../activities/containers/part-filler';
import { ensurePart, PART_LABEL } from '../../activities/containers/parts';
import { Sandbox } from '../../activities/containers/sandbox';
import { DEFAULT_LIMITS } from '../../domain/sandbox/limits';
import { removeUnusedParts } from '../../jobs/parts';
import { openDatabase } from '../../store/database';
import { insertPart, keepPartForGood } from '../../store/parts';
import { docker, sharedStack } from '../support/stack';

const { signal } = new AbortController();
const TOMORROW = Date.now() + 86_400_000;

let db, context, engine;
beforeAll(async () => (db = openDatabase((await sharedStack()).record.databaseUrl)));
afterAll(() => db.$disconnect());

beforeEach(() => {
  engine = { docker: docker(), installId: randomUUID().slice(0, 8) };
  context = { db, engine, settings: { engine: engine.installId, keep: { images: 1 } } };
});
afterEach(async () => {
  for (const name of await containers()) await docker().getContainer(name).remove({ force: true });
  for (const name of await volumes('')) await docker().getVolume(name).remove();
});

async function volumes(kind = 'part-') {
  const { Volumes } = await docker().listVolumes({ filters: installFilter(engine) });
  return Volumes.map(({ Name }) => Name).filter((name) => name.startsWith(resourceName(engine, kind)));
}

async function containers() {
  return (await docker().listContainers({ all: true, filters: installFilter(engine) })).map(({ Id }) => Id);
}

function greeting(key, more = {}) {
  const fill = jest.fn((filler) => filler.upload([{ path: '/part/deep/file', content: `Hello, ${key}` }]));
  return { key, target: '/part', fill, ...more };
}

const sandbox = () =>
  new Sandbox({ ...context, gateway: new Gateway(engine, Buffer.alloc(32)) }, { id: randomUUID(), turn: 1 });
const shapeWith = (...parts) => ({ image: DEFAULT_IMAGE, limits: DEFAULT_LIMITS, parts });

test('a part is filled once for all who need it, and can then only be read', async () => {
  const part = greeting('one');

  const [first, second] = await Promise.all([1, 2].map(() => ensurePart(context, part, signal)));

  expect(second).toEqual(first);
  expect(part.fill).toHaveBeenCalledTimes(1);
  const fill = async (filler) => {
    const command = ['sh', '-c', 'cat /part/deep/file; echo; touch /part/new 2>&1 | grep -o Read-only'];
    expect(await filler.run({ command, reads: [first] })).toBe('Hello, one\nRead-only\n');
  };
  await ensurePart(context, { key: 'reader', target: '/other', fill }, signal);
  expect(await containers()).toEqual([]);
});

test('a fill that fails leaves nothing, and whoever waited for it fills the part', async () => {
  const fill = (filler) =>
    filler.run({ command: ['sh', '-c', 'touch /part/half; echo no luck >&2; exit 3'] });

  const failing = ensurePart(context, greeting('one', { fill }), signal);
  const waiting = ensurePart(context, greeting('one'), signal);

  await expect(failing).rejects.toThrow('no luck');
  expect([(await waiting).volume]).toEqual(await volumes());
});

test("of two workers that fill a part at once, the later uses the other's volume", async () => {
  const { volume } = await ensurePart(context, greeting('other'), signal);
  const fill = () => insertPart(db, engine.installId, { key: 'one', volume }, 60);

  expect(await ensurePart(context, greeting('one', { fill }), signal)).toMatchObject({ volume });
  expect(await volumes()).toEqual([volume]);
});

test("a part that was pruned is filled again, and Docker's empty stand-in never counts", async () => {
  const part = greeting('one');
  const pruned = await ensurePart(context, part, signal);
  await docker().getVolume(pruned.volume).remove();

  await expect(sandbox().create(shapeWith(pruned))).rejects.toThrow('The part one was removed');

  expect((await ensurePart(context, part, signal)).volume).not.toBe(pruned.volume);
  expect(part.fill).toHaveBeenCalledTimes(2);
});

test("an earlier try's container is made again if it lacks a part", async () => {
  const earlier = sandbox();
  await earlier.create(shapeWith());
  const part = await ensurePart(context, greeting('one'), signal);

  await earlier.create(shapeWith(part));

  expect((await earlier.container.inspect()).Mounts.map(({ Name }) => Name)).toContain(part.volume);
});

test('the sweep removes expired and half-filled parts, and none that is still needed', async () => {
  const make = (key, more = {}) => ensurePart(context, greeting(key, more), signal);
  const [expired, ahead, unsaved] = await Promise.all([
    make('expired'),
    make('ahead'),
    make('unsaved', { inCollector: true }),
  ]);
  const lost = sandbox();
  await lost.create(shapeWith(unsaved));
  await lost.container.remove();
  await db.part.updateMany({ where: { engine: engine.installId }, data: { expiresAt: new Date(0) } });
  await keepPartForGood(db, engine.installId, 'ahead');
  const recent = await make('recent');
  const halfFilled = resourceName(engine, 'part-killed');
  await docker().createVolume({ Name: halfFilled, Labels: { ...labels(engine), [PART_LABEL]: 'killed' } });
  await Filler.open(engine, { volume: halfFilled, target: '/part' }, signal);

  await removeUnusedParts(context);
  expect(await volumes()).toEqual(expect.arrayContaining([halfFilled, expired.volume]));
  await removeUnusedParts(context, TOMORROW);

  expect((await volumes()).sort()).toEqual([ahead, unsaved, recent].map(({ volume }) => volume).sort());
  await lost.createCollector(DEFAULT_LIMITS);
  expect((await lost.collector.inspect()).Mounts).toContainEqual(
    expect.objectContaining({ Name: unsaved.volume, Destination: '/part', RW: false }),
  );
});
