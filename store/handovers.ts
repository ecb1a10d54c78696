import type { Handover } from '../domain/forge/issue';
import type { Db } from './database';

export async function recordHandover(db: Db, runId: string, handover: Handover): Promise<void> {
  await db.$executeRaw`
    UPDATE runs SET input = ${JSON.stringify({ handover })}::jsonb || input
    WHERE id = ${runId}::uuid AND finished_at IS NULL`;
}

/** The latest earlier run of the same task that was handed the same issue. */
export async function findLatestIssueRun(db: Db, { id }: { id: string }): Promise<string | undefined> {
  const [run] = await db.$queryRaw<{ id: string }[]>`
    SELECT earlier.id FROM runs own JOIN runs earlier ON earlier.task_id = own.task_id
    WHERE own.id = ${id}::uuid AND earlier.position < own.position
      AND earlier.spec -> 'issue' = own.spec -> 'issue'
      AND (earlier.input -> 'issue' IS NOT NULL OR earlier.input -> 'handover' IS NOT NULL)
    ORDER BY earlier.position DESC LIMIT 1`;
  return run?.id;
}
