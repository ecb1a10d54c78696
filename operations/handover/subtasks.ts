import { pick } from '../../domain/common/pick';
import type { Draft } from '../../domain/batch/backlog';
import { invalid } from '../../domain/common/refusal';
import type { Scope } from '../../domain/common/shapes';
import { issueNumberIn } from '../../domain/forge/issue';
import { repositoryOf } from '../../domain/forge/location';
import type { Project } from '../../domain/project/project';
import type { Task } from '../../domain/task/task';
import type { Db } from '../../store/database';
import { loadSubtasks, readTask } from '../../store/tasks';
import { selectLandedTasks } from '../../store/work-in-hand';
import { blame } from '../tasks/save';

/** The task's own subtasks, oldest first. Each keeps its agent and its other settings. */
export async function readSubtasks(
  db: Db,
  scope: Scope,
  project: Project,
  { taskId, ref = project.baseBranch }: { taskId: string; ref?: string | null },
): Promise<{ title: string; drafts: Draft[] }> {
  const parent = await readTask(db, scope, taskId).catch(blame('taskId'));
  if (parent.projectId !== project.id) throw invalid('taskId', 'is not a task of this project');
  const subtasks = await loadSubtasks(db, parent.id);
  const landed = await selectLandedTasks(
    db,
    project.id,
    subtasks.map(({ id }) => id),
  );

  const skipOf = (task: Task): Draft['skip'] => {
    if (landed.has(task.id)) return { reason: 'Its work has landed.', isDone: true };
    const start = task.snapshotId ? 'an upload' : task.ref !== ref && task.ref;
    return start ? { reason: `It starts from ${start}, and the batch does not.` } : undefined;
  };
  const drafts = subtasks.map((task): Draft => ({
    ...pick(task, 'title', 'prompt', 'issue'),
    path: ['subtasks', task.title],
    taskId: task.id,
    number: task.issue ? issueNumberIn(repositoryOf(project), task.issue) : undefined,
    needs: [],
    own: {
      ...pick(task, 'reasoning', 'limits', 'budget', 'attachmentIds'),
      agent: task.agent ?? undefined,
      model: task.model ?? undefined,
      profileId: task.profileId ?? undefined,
    },
    skip: skipOf(task),
  }));
  return { title: parent.title, drafts };
}
