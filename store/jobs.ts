// The job queue. Its times are the database's, so that workers need not agree on a clock.
import type { Db } from './database';
import { type Job as JobRow, Prisma } from './generated/client';

export type JobKind =
  'notification' | 'delivery' | 'question' | 'reply' | 'report' | 'landed' | 'traces' | 'status' | 'slack';

/** prisma/jobs.prisma explains the fields. */
export interface NewJob {
  id: string;
  kind: JobKind;
  ownerId: string;
  data?: object;
  isLowPriority?: boolean;
}

/** A job that this worker has claimed. Its `tries` include the present one. */
export type Job = Pick<JobRow, 'id' | 'position' | 'ownerId' | 'tries'> & { data: unknown };

/** `retry` pauses for the kind's backoff, or for `afterMs` if that is longer. `wait` uses up no try. */
export interface JobResult {
  next: 'done' | 'retry' | 'wait';
  afterMs?: number;
}

/** SQL that is true of a row of `jobs`. */
export type JobCondition = Prisma.Sql;

export const ALWAYS: JobCondition = Prisma.sql`TRUE`;

/** How long the job of a killed or frozen worker waits for another worker. */
export const CLAIM_MS = 10_000;

/** Call it in the transaction that makes the work necessary. A job replaces any other with its id. */
export async function enqueue(tx: Db, ...jobs: NewJob[]): Promise<void> {
  await tx.$executeRaw`
    INSERT INTO jobs (id, kind, owner_id, data, is_low_priority)
    SELECT id, kind, "ownerId", data, "isLowPriority" IS TRUE FROM jsonb_to_recordset(${JSON.stringify(jobs)}::jsonb)
      AS given (id uuid, kind text, "ownerId" uuid, data jsonb, "isLowPriority" boolean)
    ON CONFLICT (id) DO UPDATE
      SET data = excluded.data, position = DEFAULT, tries = 0, due_at = now(), claimed_until = NULL`;
}

/** The kinds that may have a job to claim. Far cheaper than to try each. */
export async function selectDueKinds(db: Db): Promise<JobKind[]> {
  const rows = await db.$queryRaw<{ kind: JobKind }[]>`
    SELECT DISTINCT kind FROM jobs WHERE due_at <= now() AND (claimed_until > now()) IS NOT TRUE`;
  return rows.map(({ kind }) => kind);
}

/**
 * Claims the oldest job that is due and ready. Workers that ask at once choose the same job, and one gets it.
 * SKIP LOCKED would give the other the owner's next job, out of order.
 */
export async function claimJob(db: Db, kind: JobKind, readyWhen: JobCondition): Promise<Job | undefined> {
  const [job] = await db.$queryRaw<Job[]>`
    UPDATE jobs SET tries = tries + 1, claimed_until = now() + ${CLAIM_MS} * interval '1 ms'
    WHERE due_at <= now() AND (claimed_until > now()) IS NOT TRUE AND id = (
      SELECT id FROM jobs WHERE kind = ${kind} AND due_at <= now() AND (${readyWhen})
        AND owner_id NOT IN (SELECT owner_id FROM jobs WHERE claimed_until > now())
      ORDER BY is_low_priority, position LIMIT 1
    )
    RETURNING id, position, owner_id AS "ownerId", data, tries`;
  return job;
}

/** The `position` and `tries` keep a worker that lost its claim from changing a later one. */
export async function renewClaim(db: Db, { id, position, tries }: Job): Promise<void> {
  await db.$executeRaw`
    UPDATE jobs SET claimed_until = now() + ${CLAIM_MS} * interval '1 ms'
    WHERE id = ${id}::uuid AND position = ${position} AND tries = ${tries} AND claimed_until IS NOT NULL`;
}

export async function postponeJob(db: Db, job: Job, pauseMs: number, usedTry: boolean): Promise<void> {
  await db.$executeRaw`
    UPDATE jobs SET claimed_until = NULL, due_at = now() + ${pauseMs} * interval '1 ms', tries = tries - ${usedTry ? 0 : 1}
    WHERE id = ${job.id}::uuid AND position = ${job.position} AND tries = ${job.tries}`;
}

export async function deleteJob(db: Db, { id, position }: Job): Promise<void> {
  await db.job.deleteMany({ where: { id, position } });
}

/** Ends the pauses of an owner's jobs. */
export async function retryNow(db: Db, ownerId: string): Promise<void> {
  await db.$executeRaw`UPDATE jobs SET due_at = now() WHERE owner_id = ${ownerId}::uuid AND due_at > now()`;
}
