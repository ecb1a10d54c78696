import type { Scope } from '../../domain/common/shapes';
import { invalid } from '../../domain/common/refusal';
import type { TriggerDefinition } from '../../domain/trigger/trigger';
import type { InputDeclarations } from '../../domain/workflow/file';
import type { Db } from '../../store/database';
import { readTask } from '../../store/tasks';
import { readWorkflowVersion } from '../../store/workflows';
import { refuseIfNode } from '../runs/accept';
import { blame } from '../tasks/save';

type TriggerLinks = Scope & Pick<TriggerDefinition, 'taskId' | 'workflowId' | 'projectIds'>;

/** What a trigger starts. */
interface TaskOrWorkflow {
  name: string;
  projectIds: string[];
  /** A workflow's inputs. */
  declared?: InputDeclarations;
}

export async function readTaskOrWorkflow(db: Db, trigger: TriggerLinks): Promise<TaskOrWorkflow> {
  const { taskId, workflowId, projectIds } = trigger;
  if (taskId && workflowId) throw invalid('workflowId', 'cannot be given together with taskId');
  if (taskId) {
    const task = await readTask(db, trigger, taskId).catch(blame('taskId'));
    refuseIfNode(task);
    if (projectIds.some((id) => id !== task.projectId)) {
      throw invalid('projectIds', 'is for a workflow: a task runs on its own project only');
    }
    return { name: task.title, projectIds: [task.projectId] };
  }

  if (!workflowId) throw invalid('taskId', 'is required, unless workflowId is given');
  const { name, projectId, inputs } = await readWorkflowVersion(db, trigger, workflowId).catch(
    blame('workflowId'),
  );
  if (projectIds.length > 0) return { name, projectIds, declared: inputs };
  if (!projectId) throw invalid('projectIds', 'is required, since the workflow has no default project');
  return { name, projectIds: [projectId], declared: inputs };
}

export async function projectsOf(db: Db, trigger: TriggerLinks): Promise<string[]> {
  return (await readTaskOrWorkflow(db, trigger)).projectIds;
}
