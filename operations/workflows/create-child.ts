import type { StoredRun } from '../../domain/run/stored';
import { definitionFrom } from '../../domain/task/task';
import type { Db } from '../../store/database';
import type { NewRun } from '../../store/runs';
import { insertTask } from '../../store/tasks';
import { createRun } from '../runs/lifecycle';
import { urgencyOfChild } from '../runs/urgency';

export type NewChild = Omit<NewRun, 'projectId' | 'triggerKind' | 'triggerContext'>;

/** An agent node's first run makes the task that its later visits and retries are attempts of. */
export async function createChild(tx: Db, parent: StoredRun, child: NewChild): Promise<StoredRun> {
  const { id, projectId, rootRunId } = parent;
  const taskId = child.taskId ?? (child.kind === 'agent' ? await createNodeTask(tx, parent, child) : null);
  const planned: NewRun = {
    ...child,
    ...(await urgencyOfChild(tx, parent, child)),
    taskId,
    projectId,
    rootRunId,
    originCommit: child.originCommit ?? parent.originCommit,
    isBackground: parent.isBackground,
    parentRunId: id,
    ancestorIds: [...parent.ancestorIds, id],
    triggerKind: 'workflow',
    triggerContext: { workflowRunId: id },
  };
  return createRun(tx, parent, planned, parent);
}

async function createNodeTask(tx: Db, parent: StoredRun, { spec }: NewChild): Promise<string> {
  const unresolved = { agent: 'claude', prompt: "The node's settings could not be worked out." };
  const definition = definitionFrom({ ...unresolved, ...spec });
  return (await insertTask(tx, parent, parent.projectId, { ...definition, workflowRunId: parent.id })).id;
}
