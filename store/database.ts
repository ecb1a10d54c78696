import { PrismaPg } from '@prisma/adapter-pg';
import { isOutOfSpace } from '../domain/sandbox/disk';
import { Prisma, PrismaClient } from './generated/client';

export type Database = PrismaClient;

/** The database, or a transaction on it. */
export type Db = Prisma.TransactionClient;

const TRANSACTION_TIMEOUT_MS = 60_000;

export function openDatabase(connectionString: string): Database {
  const adapter = new PrismaPg({
    connectionString,
    connectionTimeoutMillis: 10_000,
    keepAlive: true,
    // A frozen process must not hold a run's lock against the worker that takes over.
    idle_in_transaction_session_timeout: 5000,
    options: '-c TimeZone=UTC',
  });
  return new PrismaClient({
    adapter,
    transactionOptions: { maxWait: 10_000, timeout: TRANSACTION_TIMEOUT_MS },
  });
}

export async function databaseAnswers(db: Db): Promise<boolean> {
  return db.$queryRaw`SELECT 1`.then(
    () => true,
    () => false,
  );
}

/** Postgres still answers then, but writes nothing that needs a new page. */
export function isDatabaseFull(error: unknown): boolean {
  return error instanceof Error && /^(Prisma|DriverAdapter)/.test(error.name) && isOutOfSpace(error);
}

/** Makes other transactions that ask for the same name wait until this one ends. */
export async function lockName(tx: Db, name: string): Promise<void> {
  await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtextextended(${name}, 0))`;
}

/** For a nullable JSON column, where Prisma wants to be told which null is meant. */
export function json(value: unknown): Prisma.InputJsonValue | typeof Prisma.DbNull {
  return value ?? Prisma.DbNull;
}

/** Prisma takes bytes only on a plain ArrayBuffer, which every Buffer that Node makes has. */
export function bytes(buffer: Buffer): Uint8Array<ArrayBuffer> {
  return buffer as Uint8Array<ArrayBuffer>;
}

export function iso(date: Date | null): string | null {
  return date?.toISOString() ?? null;
}
