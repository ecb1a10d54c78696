// Prisma turns bytes into text and back in one go. For a large value that would keep the worker from its heartbeats,
// so these move it in pieces.
import { MB } from '../domain/common/text';
import { bytes, type Database, type Db } from './database';
import { Prisma } from './generated/client';

export const sql = Prisma.sql;

const PIECE_BYTES = 8 * MB;

/** Runs the statement that `using` makes of an expression for `value`. */
export async function writeLarge(
  db: Database,
  value: Buffer,
  using: (value: Prisma.Sql) => Prisma.Sql,
): Promise<void> {
  if (value.length <= PIECE_BYTES) {
    await db.$executeRaw(using(sql`${bytes(value)}`));
    return;
  }
  await db.$transaction(async (tx) => {
    await tx.$executeRaw`CREATE TEMPORARY TABLE pieces (start int, piece bytea) ON COMMIT DROP`;
    for (let start = 0; start < value.length; start += PIECE_BYTES) {
      await tx.$executeRaw`INSERT INTO pieces VALUES (${start}, ${bytes(value.subarray(start, start + PIECE_BYTES))})`;
    }
    await tx.$executeRaw(using(sql`(SELECT string_agg(piece, '' ORDER BY start) FROM pieces)`));
  });
}

/** `query` selects one column of one row, which never changes. Undefined if there is no such row. */
export async function readLarge(db: Db, query: Prisma.Sql): Promise<Buffer | undefined> {
  const pieces: Uint8Array[] = [];
  do {
    const [row] = await db.$queryRaw<{ piece: Uint8Array }[]>`
      SELECT substring(value FROM ${pieces.length * PIECE_BYTES + 1}::int FOR ${PIECE_BYTES}::int) AS piece
      FROM (${query}) AS found (value)`;
    if (!row) return undefined;
    pieces.push(row.piece);
  } while (pieces.at(-1)?.length === PIECE_BYTES);
  return Buffer.concat(pieces);
}
