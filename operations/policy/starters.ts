// Who counts as having started a root run's work.
import type { Actor } from '../../domain/common/shapes';
import type { StoredRun } from '../../domain/run/stored';
import type { Db } from '../../store/database';
import { selectMembers } from '../../store/members';
import { addStarters } from '../../store/starters';

/** Work that goes on from other work, or does it again, keeps its starters. So no colleague can pass it off as theirs. */
export async function inheritStarters(tx: Db, root: StoredRun): Promise<void> {
  const { restartOfRunId, restartOfBatchId } = root.triggerContext;
  const from = texts(root.followUpOfRunId, root.replayOfRunId, restartOfRunId, restartOfBatchId);
  await addStarters(tx, root, root.id, { from });
}

/** Adds whoever asked for the run, and the authors of its tasks and its trigger. */
export async function noteStarters(tx: Db, requester: Actor, root: StoredRun): Promise<void> {
  const { id, taskId, spec, triggerContext, followUpOfRunId, replayOfRunId } = root;
  const itemTaskIds = spec.type === 'batch' ? spec.items.map((item) => item.taskId) : [];
  const names = requester.userId ? [requester.name] : await behindTrigger(tx, requester, root);
  await addStarters(tx, root, id, { names, from: texts(taskId, triggerContext.triggerId, ...itemTaskIds) });
  // A task's next start has no predecessor to inherit from.
  if (taskId && requester.userId && !(followUpOfRunId ?? replayOfRunId)) {
    await addStarters(tx, root, taskId, { names });
  }
}

/** Who fired it by hand, sent its mail, or caused its event. A forge's account is taken for the member of that name. */
async function behindTrigger(db: Db, { name }: Actor, root: StoredRun): Promise<string[]> {
  const { trigger, by, from } = root.triggerContext;
  if (!trigger) return [];
  const members = typeof from === 'string' ? await selectMembers(db, root) : [];
  const sender = members.find(({ email }) => email === String(from).toLowerCase());
  return texts(name !== trigger && name, by, sender?.name);
}

function texts(...values: unknown[]): string[] {
  return values.filter((value) => typeof value === 'string');
}
