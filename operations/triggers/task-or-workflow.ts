import type { ScheduledBatch } from '../../domain/batch/request';
import type { Scope } from '../../domain/common/shapes';
import { invalid, Refusal } from '../../domain/common/refusal';
import { shorten } from '../../domain/common/text';
import { MAX_NAME_LENGTH, type TriggerDefinition } from '../../domain/trigger/trigger';
import { CHANGE_INPUTS } from '../../domain/workflow/built-in';
import type { InputDeclarations } from '../../domain/workflow/file';
import type { Db } from '../../store/database';
import { readProject, selectArchivedProjects } from '../../store/projects';
import { readTask } from '../../store/tasks';
import { readWorkflowVersion } from '../../store/workflows';
import { findRepoWorkflow } from '../environment/workflows';
import { refuseIfNode } from '../runs/accept';
import type { Services } from '../services';
import { blame } from '../tasks/save';

type TriggerLinks = Scope &
  Pick<TriggerDefinition, 'taskId' | 'workflowId' | 'workflowName' | 'projectIds'> & {
    batch?: ScheduledBatch;
  };

/** What a trigger starts. */
interface TaskOrWorkflow {
  name: string;
  projectIds: string[];
  isArchived?: boolean;
  /** A saved workflow's inputs. */
  declared?: InputDeclarations;
}

export async function readTaskOrWorkflow(db: Db, trigger: TriggerLinks): Promise<TaskOrWorkflow> {
  const { taskId, workflowId, workflowName, projectIds, batch } = trigger;
  if (batch) {
    if (taskId ?? workflowId ?? workflowName) {
      throw invalid('batch', 'cannot be given together with a task or a workflow');
    }
    if (projectIds.length === 0) throw invalid('projectIds', 'is required for a batch');
    return {
      name: shorten(batch.title ?? `Issues labelled ${batch.label}`, MAX_NAME_LENGTH),
      projectIds,
      declared: {},
    };
  }
  if (workflowName) {
    if (taskId ?? workflowId) {
      throw invalid('workflowName', 'cannot be given together with a task or a saved workflow');
    }
    if (projectIds.length === 0) throw invalid('projectIds', `is required for the workflow ${workflowName}`);
    return { name: workflowName, projectIds };
  }
  if (taskId && workflowId) throw invalid('workflowId', 'cannot be given together with a task');
  if (taskId) {
    const task = await readTask(db, trigger, taskId).catch(blame('taskId'));
    refuseIfNode(task);
    if (projectIds.some((id) => id !== task.projectId)) {
      throw invalid('projectIds', 'is for a workflow: a task runs on its own project only');
    }
    return { name: task.title, projectIds: [task.projectId], isArchived: task.archivedAt !== null };
  }

  if (!workflowId) throw invalid('taskId', 'is required, unless a workflow is given');
  const { name, projectId, inputs } = await readWorkflowVersion(db, trigger, workflowId).catch(
    blame('workflowId'),
  );
  if (projectIds.length > 0) return { name, projectIds, declared: inputs };
  if (!projectId) throw invalid('projectIds', 'is required, since the workflow has no default project');
  return { name, projectIds: [projectId], declared: inputs };
}

/** The inputs of the workflow that a name means in a project, as its base branch stands. */
export async function declaredIn(
  services: Services,
  scope: Scope,
  projectId: string,
  name: string,
): Promise<InputDeclarations> {
  const project = await readProject(services.db, scope, projectId);
  return (await findRepoWorkflow(services, scope, project, name, {}))?.linked.inputs ?? CHANGE_INPUTS;
}

export async function projectsOf(db: Db, trigger: TriggerLinks): Promise<string[]> {
  return (await readTaskOrWorkflow(db, trigger)).projectIds;
}

/** None for a trigger whose workflow has lost its default project. */
export async function projectsOrNone(db: Db, trigger: TriggerLinks): Promise<string[]> {
  return projectsOf(db, trigger).catch((error: unknown) => {
    if (error instanceof Refusal) return [];
    throw error;
  });
}

/** What has happened to its task, workflow or projects that keeps a trigger from starting runs. */
export async function findObstacles(db: Db, trigger: TriggerLinks): Promise<string[]> {
  try {
    const { name, projectIds, isArchived } = await readTaskOrWorkflow(db, trigger);
    const projects = await selectArchivedProjects(db, projectIds);
    return [
      ...(isArchived ? [`The task "${name}" is archived, so no run starts.`] : []),
      ...projects.map((project) => `The project ${project.name} is archived, so no run starts on it.`),
    ];
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    // Of the rules that a saved trigger has passed, only this one can be broken later.
    return [
      'The workflow no longer has a default project, so no run starts. Choose projects for the trigger.',
    ];
  }
}
