import type { Thread } from '../../domain/forge/forge';
import type { StoredRun } from '../../domain/run/stored';
import type { Forge } from '../../integrations/forges/forge';
import type { Db } from '../../store/database';
import { appendOnce } from '../../store/events';

/** The root's log is the one that a person follows. */
export async function tellRunAndRoot(db: Db, run: StoredRun, step: string, text: string): Promise<void> {
  for (const id of new Set([run.id, run.rootRunId])) {
    await appendOnce(db, id, `${step}:${run.id}`, [{ type: 'notice', text }]);
  }
}

/** A forge may have taken a comment without answering, so the marker is looked for first. */
export async function commentOnce(forge: Forge, thread: Thread, marker: string, text: string): Promise<void> {
  const comments = await forge.listComments(thread);
  if (!comments.some(({ body }) => body.startsWith(marker))) {
    await forge.comment(thread, `${marker}\n${text}`);
  }
}
