// A blob is a value of any size, kept in pieces so that no process holds all of it. Each piece has a statement of its own,
// so a slow reader or writer keeps no connection. Until the row that owns it is inserted, a blob is a draft that nobody
// can find. It is deleted with that row.
import { randomUUID } from 'node:crypto';
import { Readable } from 'node:stream';
import { KB } from '../domain/common/text';
import { bytes, type Db } from './database';
import { Prisma } from './generated/client';

const { join, raw, sql } = Prisma;

const PIECE_BYTES = 512 * KB;
const ABANDONED_AFTER_MS = 3600_000;

/** Each has a `blob_id` column and the trigger `follow_blob_owner`. */
type OwnerTable =
  'work' | 'diffs' | 'left_aside' | 'snapshots' | 'attachments' | 'conversations' | 'artifacts';
/** Values by their columns' names, which go into the SQL as they are. */
type Columns = Record<string, string | number>;

export type Chunks = Iterable<Buffer> | AsyncIterable<Buffer>;

/** `end` is the first byte after it. */
export interface ByteRange {
  start: number;
  end: number;
}

export interface OpenBlob {
  /** Fails if the blob is deleted before its end has been read. It needs no closing. */
  stream: Readable;
  length: number;
  /** The stream begins with it too. */
  firstPiece: Buffer;
}

/** Inserts a row with the blob that it owns, and returns the blob's size. If the row exists, nothing changes. */
export async function insertWithBlob(
  db: Db,
  table: OwnerTable,
  row: Columns | ((size: number) => Columns),
  chunks: Chunks,
): Promise<number> {
  const id = randomUUID();
  const piece = Buffer.allocUnsafe(PIECE_BYTES);
  let [number, filled, isOwned] = [0, 0, false];
  // The last piece goes with its owner, so a small value takes one round trip.
  const writePiece = (insertOwner = sql`SELECT`): Promise<number> => db.$executeRaw`
    WITH draft AS (INSERT INTO blobs (id, draft_since) SELECT ${id}::uuid, now() WHERE ${number === 0}),
      piece AS (INSERT INTO blob_pieces VALUES (${id}, ${number}, ${bytes(piece.subarray(0, filled))}))
    ${insertOwner}`;

  try {
    for await (let chunk of chunks) {
      while (filled + chunk.length > PIECE_BYTES) {
        chunk = chunk.subarray(chunk.copy(piece, filled));
        filled = PIECE_BYTES;
        await writePiece();
        [number, filled] = [number + 1, 0];
      }
      filled += chunk.copy(piece, filled);
    }
    const size = number * PIECE_BYTES + filled;
    const owner = { ...(typeof row === 'function' ? row(size) : row), blob_id: id };
    const into = raw(`${table} (${Object.keys(owner).join()})`);
    const insertOwner = sql`INSERT INTO ${into} VALUES (${join(Object.values(owner))}) ON CONFLICT DO NOTHING`;
    isOwned = (await writePiece(insertOwner)) > 0;
    return size;
  } finally {
    // If this fails too, `pruneDraftBlobs` removes the draft.
    if (!isOwned) await db.blob.deleteMany({ where: { id, draftSince: { not: null } } }).catch(() => 0);
  }
}

/** The blob of the row with that key. `Row` names those of the row's columns that the caller needs too. */
export async function findBlob<Row>(
  db: Db,
  table: OwnerTable,
  key: Columns,
): Promise<(Row & OpenBlob) | undefined> {
  const matches = Object.entries(key).map(([column, value]) => sql`owner.${raw(column)} = ${value}`);
  const [row] = await db.$queryRaw<(Row & { blob_id: string; bytes: Uint8Array; length: number })[]>`
    SELECT owner.*, bytes, (SELECT sum(length(bytes))::float8 FROM blob_pieces WHERE blob_id = owner.blob_id) AS length
    FROM ${raw(table)} owner JOIN blob_pieces piece USING (blob_id) WHERE piece.number = 0 AND ${join(matches, ' AND ')}`;
  if (!row) return undefined;
  const { blob_id: blobId, length } = row;
  const firstPiece = Buffer.from(row.bytes);

  async function* pieces(): AsyncGenerator<Uint8Array> {
    yield firstPiece;
    yield* piecesOf(db, blobId, { start: firstPiece.length, end: length });
  }
  return { ...row, firstPiece, stream: Readable.from(pieces(), { objectMode: false }) };
}

/** Reads only the pieces that the range touches. */
export function readBlob(db: Db, blobId: string, range: ByteRange): Readable {
  return Readable.from(piecesOf(db, blobId, range), { objectMode: false });
}

async function* piecesOf(db: Db, blobId: string, { start, end }: ByteRange): AsyncGenerator<Uint8Array> {
  for (let at = start; at < end;) {
    const number = Math.floor(at / PIECE_BYTES);
    const piece = await db.blobPiece.findUnique({ where: { blobId_number: { blobId, number } } });
    if (!piece) throw new Error(`The blob ${blobId} was deleted while it was being read`);
    const offset = number * PIECE_BYTES;
    yield piece.bytes.subarray(at - offset, end - offset);
    at = offset + PIECE_BYTES;
  }
}

/** Removes what killed processes left half written. A writer that was only frozen then fails on a foreign key. */
export async function pruneDraftBlobs(db: Db): Promise<void> {
  await db.blob.deleteMany({ where: { draftSince: { lt: new Date(Date.now() - ABANDONED_AFTER_MS) } } });
}
