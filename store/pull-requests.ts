import type { Db } from './database';

/** The numbers of a project's pull requests that Runtree has published to, the newest first. */
export async function selectPullRequestNumbers(db: Db, projectId: string, limit: number): Promise<number[]> {
  const rows = await db.$queryRaw<{ number: number }[]>`
    SELECT DISTINCT pull_request_number AS number FROM publications
    WHERE project_id = ${projectId}::uuid AND pull_request_number IS NOT NULL
    ORDER BY number DESC LIMIT ${limit}`;
  return rows.map(({ number }) => number);
}
