// Archiving hides a task or a project from lists and stops new runs. Its history stays, and active runs finish.
import { conflict } from './refusal';

interface Archivable {
  archivedAt: string | null;
}

export function refuseIfArchived(
  thing: 'task' | 'project',
  { id, archivedAt }: Archivable & { id: string },
): void {
  if (archivedAt) {
    throw conflict(`The ${thing} is archived. Unarchive it first.`).withSteps({
      action: 'unarchive',
      of: thing,
      id,
    });
  }
}

/** Archiving a second time keeps the first date. */
export function archiveChange({ archivedAt }: Archivable, archived: boolean): Archivable {
  return { archivedAt: archived ? (archivedAt ?? new Date().toISOString()) : null };
}
