import type { AgentSettings } from '../../domain/agent/agent';
import { chooseAgent } from '../../domain/agent/choice';
import { type Actor, patched, type Scope } from '../../domain/common/shapes';
import type { Profile } from '../../domain/agent/profile';
import { invalid, Refusal } from '../../domain/common/refusal';
import {
  definitionOf,
  hasDerivedTitle,
  type Task,
  TASK_DEFAULTS,
  type TaskChanges,
  type TaskDefinition,
  type TaskInput,
  titleOf,
} from '../../domain/task/task';
import { readAttachment } from '../../store/attachments';
import { type Db, lockName } from '../../store/database';
import { readProfile } from '../../store/profiles';
import { readProject } from '../../store/projects';
import { projectHasSnapshot } from '../../store/snapshots';
import { addStarters } from '../../store/starters';
import { insertTask, lockTask, readTask, selectLineage, updateTask } from '../../store/tasks';
import { refuseIfNode } from '../runs/accept';
import { archiveChange, refuseIfArchived } from '../../domain/common/archiving';
import type { Services } from '../services';

export async function createTask(
  { db }: Services,
  actor: Actor,
  { projectId, ...input }: TaskInput,
): Promise<Task> {
  const definition = { ...TASK_DEFAULTS, ...input };
  refuseIfArchived('project', await readProject(db, actor, projectId).catch(blame('projectId')));
  await checkDefinition(db, actor, projectId, definition);
  if (definition.parentTaskId) await readLineage(db, projectId, definition.parentTaskId);
  return db.$transaction(async (tx) => {
    const task = await insertTask(tx, actor, projectId, definition);
    await addStarters(tx, actor, task.id, { names: [actor.name] });
    return task;
  });
}

export async function editTask(
  { db }: Services,
  actor: Actor,
  id: string,
  changes: TaskChanges,
): Promise<Task> {
  return db.$transaction(async (tx) => applyChanges(tx, actor, await lockTask(tx, actor, id), changes));
}

export async function setTaskArchived(
  { db }: Services,
  scope: Scope,
  id: string,
  archived: boolean,
): Promise<Task> {
  return updateTask(db, scope, id, archiveChange(await readTask(db, scope, id), archived));
}

/** Changes a task that the transaction has locked. */
export async function applyChanges(
  tx: Db,
  actor: Actor,
  task: Task,
  { projectId, ...changes }: TaskChanges,
): Promise<Task> {
  refuseIfNode(task);
  if (projectId !== undefined && projectId !== task.projectId) {
    throw invalid('projectId', "a task's project never changes; create a task in the other project");
  }
  await checkDefinition(tx, actor, task.projectId, patched(definitionOf(task), changes));
  if (changes.parentTaskId) {
    // Two moves at once could each be harmless and together close a cycle.
    await lockName(tx, `subtasks:${task.projectId}`);
    const lineage = await readLineage(tx, task.projectId, changes.parentTaskId);
    if (lineage.includes(task.id)) {
      throw invalid('parentTaskId', 'would make a cycle: it is this task or one of its subtasks');
    }
  }
  const { notes, priority, ...ofWork } = changes;
  if (Object.keys(ofWork).length > 0) await addStarters(tx, actor, task.id, { names: [actor.name] });
  return updateTask(tx, actor, task.id, {
    ...changes,
    title: changes.title ?? followingTitle(task, changes),
  });
}

/** A title that was taken from the prompt changes with it. */
function followingTitle(task: Task, { prompt = task.prompt }: TaskChanges): string {
  return prompt !== task.prompt && hasDerivedTitle(task) ? titleOf(prompt) : task.title;
}

async function checkDefinition(
  db: Db,
  scope: Scope,
  projectId: string,
  definition: TaskDefinition,
): Promise<void> {
  chooseAgent(definition, await namedProfile(db, scope, definition));
  if (definition.snapshotId && definition.gitWorkflow !== 'none') {
    throw invalid(
      'gitWorkflow',
      'needs a start from the remote, since an uploaded checkout cannot be pushed',
    );
  }
  await checkReferences(db, scope, projectId, definition);
}

export async function namedProfile(
  db: Db,
  scope: Scope,
  { profileId }: { profileId?: string | null },
): Promise<Profile | null> {
  return profileId ? readProfile(db, scope, profileId).catch(blame('profileId')) : null;
}

/** Checks that what the settings refer to exists. */
export async function checkReferences(
  db: Db,
  scope: Scope,
  projectId: string,
  settings: Pick<AgentSettings, 'snapshotId' | 'attachmentIds'>,
): Promise<void> {
  if (settings.snapshotId && !(await projectHasSnapshot(db, projectId, settings.snapshotId))) {
    throw invalid('snapshotId', 'is not a snapshot of this project');
  }
  const names = new Set<string>();
  for (const id of settings.attachmentIds) {
    const { name } = await readAttachment(db, scope, id).catch(blame('attachmentIds'));
    if (names.has(name)) throw invalid('attachmentIds', `two attachments are named ${name}; rename one`);
    names.add(name);
  }
}

async function readLineage(db: Db, projectId: string, parentTaskId: string): Promise<string[]> {
  const lineage = await selectLineage(db, projectId, parentTaskId);
  if (lineage.length === 0) throw invalid('parentTaskId', 'is not a task of the same project');
  return lineage;
}

/** Reports a missing record as bad input in `field` (400) instead of a wrong address (404). */
export function blame(field: string): (error: unknown) => never {
  return (error) => {
    throw error instanceof Refusal && error.kind === 'not_found' ? invalid(field, error.message) : error;
  };
}
