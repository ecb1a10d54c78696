import { randomUUID } from 'node:crypto';
import type { StoredRun } from '../domain/run/stored';
import type { Db } from './database';
import { enqueue } from './jobs';

export interface ItemNews {
  key: string;
  news: 'published' | 'landed';
}

/** Has the issue of each of a landing's items told, and closed if the item has landed. */
export async function queueIssueReports(
  tx: Db,
  { id: ownerId, spec }: StoredRun<'landing'>,
  news: ItemNews['news'],
): Promise<void> {
  const jobs = spec.items.map(({ key }) => ({
    id: randomUUID(),
    kind: 'landed' as const,
    ownerId,
    data: { key, news },
  }));
  await enqueue(tx, ...jobs);
}

/** What a landing waits for, or how far it came. */
export async function recordMessage(db: Db, id: string, message: string): Promise<void> {
  await db.run.updateMany({ where: { id, finishedAt: null }, data: { message } });
}
