import type { Db } from './database';

export interface StoredPart {
  key: string;
  volume: string;
  expiresAt: Date | null;
}

/** The part's volume, which now stays for at least so many seconds more. */
export async function renewPart(
  db: Db,
  engine: string,
  key: string,
  seconds: number,
): Promise<string | undefined> {
  const [row] = await db.$queryRaw<{ volume: string }[]>`
    UPDATE parts SET used_at = now(),
      expires_at = CASE WHEN expires_at IS NOT NULL THEN now() + make_interval(secs => ${seconds}) END
    WHERE engine = ${engine} AND key = ${key} RETURNING volume`;
  return row?.volume;
}

/** Returns the volume that counts, which is another worker's if that one was first. */
export async function insertPart(
  db: Db,
  engine: string,
  { key, volume }: Omit<StoredPart, 'expiresAt'>,
  seconds: number,
): Promise<string> {
  const [row] = await db.$queryRaw<[{ volume: string }]>`
    INSERT INTO parts (engine, key, volume, expires_at)
    VALUES (${engine}, ${key}, ${volume}, now() + make_interval(secs => ${seconds}))
    ON CONFLICT (engine, key) DO UPDATE SET volume = parts.volume RETURNING volume`;
  return row.volume;
}

export async function selectParts(db: Db, engine: string, keyPrefix = ''): Promise<StoredPart[]> {
  return db.$queryRaw`
    SELECT key, volume, expires_at AS "expiresAt" FROM parts
    WHERE engine = ${engine} AND starts_with(key, ${keyPrefix}) ORDER BY key`;
}

export async function keepPartForGood(db: Db, engine: string, key: string): Promise<void> {
  await db.part.updateMany({ where: { engine, key }, data: { expiresAt: null } });
}

export async function deletePart(db: Db, engine: string, volume: string): Promise<void> {
  await db.part.deleteMany({ where: { engine, volume } });
}

/** Leaves those that were fetched ahead. */
export async function expireUnusedParts(db: Db, engine: string, seconds: number): Promise<void> {
  await db.$executeRaw`
    UPDATE parts SET expires_at = used_at
    WHERE engine = ${engine} AND expires_at IS NOT NULL AND used_at < now() - make_interval(secs => ${seconds})`;
}

export async function deleteExpiredParts(db: Db, engine: string): Promise<void> {
  await db.$executeRaw`DELETE FROM parts WHERE engine = ${engine} AND expires_at < now()`;
}
