import { hash, randomBytes, randomUUID } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { pruneRuns } from '../../operations/runs/retention';
import { readAttachmentFile } from '../../store/attachments';
import { findConversation } from '../../store/conversations';
import { openDatabase } from '../../store/database';
import { findAsidePatch } from '../../store/left-aside';
import { knownMigrations, migrate } from '../../store/migrate';
import { seal } from '../../store/sealing';
import { readSnapshotPack } from '../../store/snapshots';
import { insertDiff, insertWork, readPatch, readWork } from '../../store/work';
import { databaseWith } from '../support/earlier-database';
import { sharedStack } from '../support/stack';
import { until } from '../support/until';

const PIECE = 512 * 1024;
const OWNERS = ['work', 'diffs', 'left_aside', 'snapshots', 'attachments', 'conversations'];
const digest = (bytes) => hash('sha256', bytes);

describe('a database that held each value in one column', () => {
  const [workspaceId, projectId, id] = [randomUUID(), randomUUID(), randomUUID()];
  const key = randomBytes(32);
  const old = {
    pack: randomBytes(2 * PIECE),
    patch: Buffer.from('+a line that compresses\n'.repeat(100_000)),
    snapshot: randomBytes(PIECE + 1),
    attachment: Buffer.from([0, 255]),
    conversation: randomBytes(PIECE),
  };
  let db, sql;

  beforeAll(async () => {
    const earlier = await databaseWith((await knownMigrations()).filter((name) => name < '0014').sort());
    sql = earlier.sql;
    // These rows need no workspace, project or run here.
    for (const table of OWNERS) await dropForeignKeys(table);
    await sql("INSERT INTO work VALUES ($1, 'a', 'b', $2)", [projectId, old.pack]);
    await sql("INSERT INTO diffs VALUES ($1, 'a', 'b', $2, '{}')", [projectId, old.patch]);
    await sql("INSERT INTO left_aside VALUES ($1, 1, '{}', '')", [id]);
    await sql("INSERT INTO snapshots VALUES ($1, $2, $3, 'a', 0, $4)", [
      id,
      workspaceId,
      projectId,
      old.snapshot,
    ]);
    await sql("INSERT INTO attachments VALUES ($1, 1, $2, 'a.bin', 2, $3)", [
      id,
      workspaceId,
      old.attachment,
    ]);
    await sql("INSERT INTO conversations VALUES ($1, 's', $2)", [
      id,
      seal(key, ['conversation', id], old.conversation),
    ]);
    await migrate(earlier.url);
    db = openDatabase(earlier.url);
  });
  afterAll(() => db?.$disconnect());

  async function dropForeignKeys(table) {
    const keys = await sql(
      "SELECT conname FROM pg_constraint WHERE conrelid = $1::regclass AND contype = 'f'",
      [table],
    );
    for (const { conname } of keys) await sql(`ALTER TABLE ${table} DROP CONSTRAINT ${conname}`);
  }

  const newRange = () => ({ from: 'a', to: randomUUID() });
  const stored = async (range) => digest(await buffer(await readWork(db, projectId, range)));
  const countRows = async () => [await db.blob.count(), await db.blobPiece.count()];
  const prune = () => pruneRuns({ db, settings: { keep: {} } }, new AbortController().signal);

  test('has every byte of them after its migration', async () => {
    const range = { from: 'a', to: 'b' };
    const read = {
      pack: await buffer(await readWork(db, projectId, range)),
      patch: await buffer((await readPatch(db, projectId, range)).stream),
      snapshot: await buffer((await readSnapshotPack(db, { workspaceId }, id)).pack),
      attachment: await buffer((await readAttachmentFile(db, { workspaceId }, id)).stream),
      conversation: (await findConversation(db, key, id)).archive,
    };

    expect(Object.values(read).map(digest)).toEqual(Object.values(old).map(digest));
    expect(await findAsidePatch(db, id, 1)).toMatchObject({ length: 0 });
  });

  test.each([[[]], [[1]], [[PIECE]], [[PIECE, 0, 1]], [[7, 3 * PIECE, PIECE - 7]], [Array(20).fill(65_521)]])(
    'stores chunks of the sizes %j byte for byte',
    async (sizes) => {
      const [range, chunks] = [newRange(), sizes.map((size) => randomBytes(size))];
      await insertWork(db, projectId, range, chunks);

      expect(await stored(range)).toBe(digest(Buffer.concat(chunks)));
    },
  );

  test('keeps nothing of a write that fails, or that comes second', async () => {
    const [range, first] = [newRange(), randomBytes(10)];
    await insertWork(db, projectId, range, [first]);
    const before = await countRows();
    function* failing() {
      yield randomBytes(2 * PIECE);
      throw new Error('Git failed');
    }

    await expect(insertWork(db, projectId, newRange(), failing())).rejects.toThrow('Git failed');
    await insertWork(db, projectId, range, [randomBytes(2 * PIECE)]);

    expect(await countRows()).toEqual(before);
    expect(await stored(range)).toBe(digest(first));
  });

  test('hides a half-written value, removes it once it is old, and refuses its writer if that comes back', async () => {
    const [range, before] = [newRange(), await countRows()];
    async function* stalling() {
      yield randomBytes(PIECE + 1);
      await expect(stored(range)).rejects.toThrow('is not stored');
      await prune();
      expect(await countRows()).toEqual(before.map((count) => count + 1));
      await sql("UPDATE blobs SET draft_since = draft_since - interval '2 hours'");
      await prune();
      expect(await countRows()).toEqual(before);
    }

    await expect(insertWork(db, projectId, range, stalling())).rejects.toThrow('violates foreign key');
    await expect(stored(range)).rejects.toThrow('is not stored');
  });

  test.each(OWNERS)('deletes the blobs of %s with its rows', async (table) => {
    const ids = (await sql(`DELETE FROM ${table} RETURNING blob_id`)).map((row) => row.blob_id);

    expect(ids).not.toEqual([]);
    expect(await sql('SELECT FROM blob_pieces WHERE blob_id = ANY ($1)', [ids])).toEqual([]);
  });
});

describe("a diff that is larger than a socket's buffers", () => {
  const patch = Buffer.alloc(32 * 2 ** 20, randomBytes(251));
  let stack, api, run;

  beforeAll(async () => {
    stack = await sharedStack();
    api = await stack.newWorkspace();
    run = await api.start('echo b > a.txt');
    const { projectId, baseCommit: from, commit: to, changes } = await run.finished();
    await stack.sql('DELETE FROM diffs WHERE project_id = $1', [projectId]);
    const db = openDatabase(stack.record.databaseUrl);
    await insertDiff(db, projectId, { from, to }, [patch], changes).finally(() => db.$disconnect());
  });

  const download = () =>
    fetch(`${api.url}/api/v1/runs/${run.id}/diff`, { headers: { authorization: `Bearer ${api.token}` } });

  test('is served whole while more clients stall than the API has connections, and after they have left', async () => {
    const stalled = await Promise.all(Array.from({ length: 12 }, download));
    expect(stalled[0].headers.get('content-length')).toBe(String(patch.length));
    expect(digest(await run.diff())).toBe(digest(patch));

    for (const { body } of stalled) await body.cancel();
    expect(digest(await run.diff())).toBe(digest(patch));
    expect(stack.logs).not.toContain(`/runs/${run.id}/diff","msg":"A request failed`);
  });

  test('breaks off if its run is deleted in the middle of a download', async () => {
    const response = await download();

    expect((await api.send('DELETE', `/runs/${run.id}`)).status).toBe(200);
    await expect(response.arrayBuffer()).rejects.toThrow('terminated');
    await until('the log to say so', () =>
      stack.logs.includes(`/runs/${run.id}/diff","msg":"A request failed`),
    );
  });
});

test.each([
  ['as it is', (bytes) => bytes, {}],
  ['compressed', gzipSync, { 'content-encoding': 'gzip' }],
])('an attachment of several pieces that is sent %s comes back byte for byte', async (_, encode, headers) => {
  const api = await (await sharedStack()).newWorkspace();
  const content = randomBytes(3 * PIECE + 5);
  const { body } = await api.send('POST', '/attachments?name=a.bin', encode(content), headers);

  expect(await api.get(`/attachments/${body.id}`)).toEqual({ ...body, size: content.length });
  expect(digest(await api.get(`/attachments/${body.id}/content`))).toBe(digest(content));
});
