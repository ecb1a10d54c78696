import { PrismaPg } from '@prisma/adapter-pg';
import { succeeds } from '../domain/common/succeeds';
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
  return succeeds(db.$queryRaw`SELECT 1`);
}

/** Postgres still answers then, but writes nothing that needs a new page. */
export function isDatabaseFull(error: unknown): boolean {
  return error instanceof Error && /^(Prisma|DriverAdapter)/.test(error.name) && isOutOfSpace(error);
}

/** The connections that are open still work then, so Postgres may well answer a health check. */
export function isOutOfConnections(error: unknown): boolean {
  return error instanceof Prisma.PrismaClientKnownRequestError && error.code === 'P2037';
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

type IsoTime<Value> = Value extends Date ? string : Value;

/** The row, with each of its dates as ISO 8601 text. */
export function withIsoTimes<Row extends object>(row: Row): { [Column in keyof Row]: IsoTime<Row[Column]> } {
  const isoIfDate = (value: unknown): unknown => (value instanceof Date ? value.toISOString() : value);
  const columns = Object.entries(row).map(([name, value]) => [name, isoIfDate(value)]);
  return Object.fromEntries(columns) as ReturnType<typeof withIsoTimes<Row>>;
}

export function iso(date: Date | null): string | null {
  return date?.toISOString() ?? null;
}
