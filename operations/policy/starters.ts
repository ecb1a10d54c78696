// Who counts as having started a root run's work.
import type { Actor } from '../../domain/common/shapes';
import type { StoredRun } from '../../domain/run/stored';
import { linkedNodes } from '../../domain/workflow/definition';
import { type Library, link } from '../../domain/workflow/link';
import type { Db } from '../../store/database';
import { selectMembers } from '../../store/members';
import { addStarters, selectWorkflowTriggers } from '../../store/starters';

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

/** Nobody looks at a trigger's work before it starts, so whoever changes its workflow has as good as changed the trigger. */
export async function noteWorkflowChange(
  tx: Db,
  actor: Actor,
  name: string,
  library: Library,
): Promise<void> {
  const saved = [...library.values()];
  for (const { id, workflowId } of await selectWorkflowTriggers(tx, actor)) {
    const started = saved.find((each) => 'id' in each && each.id === workflowId);
    const nodes = started ? linkedNodes(link(started, library).linked.nodes) : [];
    if (started?.name === name || nodes.some((node) => node.kind === 'workflow' && node.uses === name)) {
      await addStarters(tx, actor, id, { names: [actor.name] });
    }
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
