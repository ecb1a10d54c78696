// The queue's rules, on a database that no worker reads.
import { randomUUID } from 'node:crypto';
import { backoffMs } from '../../jobs/queue';
import { openDatabase } from '../../store/database';
import { Prisma } from '../../store/generated/client';
import { claimJob, deleteJob, enqueue, postponeJob, renewClaim, retryNow } from '../../store/jobs';
import { migrate } from '../../store/migrate';
import { sharedStack } from '../support/stack';

const HOUR_MS = 3_600_000;

let db;
beforeAll(async () => {
  const stack = await sharedStack();
  const name = `jobs_${Date.now()}`;
  await stack.sql(`CREATE DATABASE ${name}`);
  const url = stack.record.databaseUrl.replace(/postgres$/, name);
  await migrate(url);
  db = openDatabase(url);
});
afterAll(() => db.$disconnect());
beforeEach(() => db.job.deleteMany());

const claim = () => claimJob(db, 'notification', Prisma.sql`true`);
const expireClaims = () => db.$executeRaw`UPDATE jobs SET claimed_until = now() - interval '1 s'`;
async function add(ownerId = randomUUID(), more = {}) {
  const job = { id: randomUUID(), kind: 'notification', ownerId, ...more };
  await enqueue(db, job);
  return job;
}

test("workers that ask at once get an owner's jobs one at a time, oldest first and those of low priority last", async () => {
  const owner = randomUUID();
  const low = await add(owner, { isLowPriority: true });
  const expected = [await add(owner), await add(owner), await add(owner), low];

  for (const { id } of expected) {
    const claimed = (await Promise.all([1, 2, 3, 4, 5].map(claim))).filter(Boolean);
    expect(claimed).toMatchObject([{ id, tries: 1 }]);
    await deleteJob(db, claimed[0]);
  }
  expect(await db.job.count()).toBe(0);
});

test('a job is claimed again after its pause, and waiting uses up no try', async () => {
  const { id, ownerId } = await add();

  await postponeJob(db, await claim(), HOUR_MS, true);
  expect(await claim()).toBeUndefined();
  await retryNow(db, ownerId);
  await postponeJob(db, await claim(), -1, false);

  expect(await claim()).toMatchObject({ id, tries: 2 });
});

test('a claim lasts while it is renewed, and a worker that lost it cannot free or keep the job', async () => {
  const { id } = await add();
  const lost = await claim();
  await expireClaims();
  await renewClaim(db, lost);
  expect(await claim()).toBeUndefined();

  await expireClaims();
  expect(await claim()).toMatchObject({ id, tries: 2 });
  await postponeJob(db, lost, -1, true);
  expect(await claim()).toBeUndefined();

  await expireClaims();
  await renewClaim(db, lost);
  expect(await claim()).toMatchObject({ id, tries: 3 });
});

test('a job that is queued again while it is being done is done again', async () => {
  const job = await add();
  const earlier = await claim();

  await enqueue(db, job);
  await deleteJob(db, earlier);

  expect(await claim()).toMatchObject({ id: job.id, tries: 1 });
});

test.each([
  ['notification', [1, 2, 5, 9, 5000], [1, 2, 16, 256, 600]],
  ['delivery', [1, 2, 129], [2, 4, 60]],
  ['report', [1, 2, 10], [120, 240, 61_440]],
])('a %s pauses after the tries %j for %j seconds', (kind, tries, seconds) => {
  expect(tries.map((count) => backoffMs(kind, count) / 1000)).toEqual(seconds);
});
