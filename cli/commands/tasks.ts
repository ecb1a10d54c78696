import type { RunStatus } from '../../domain/run/status';
import { taskChanges, taskFlags } from '../flags';
import { cursorOption, limitOption, printPage } from '../listing';
import { findProject, findTask } from '../lookup';
import { shortId } from '../render';
import { openSession, type Program } from '../session';
import { TASK_COLUMNS } from '../views';

export function addTaskCommands(program: Program): void {
  const tasks = program.command('tasks').description('List, edit and archive tasks');

  tasks
    .command('list', { isDefault: true })
    .description('List tasks, newest first (the default)')
    .option('--project <name>', 'of this project')
    .option('--parent <task>', 'the subtasks of this task')
    .option('--status <list>', 'by their latest run, such as failed,cancelled', (list) => list as RunStatus)
    .option('--search <text>', 'in the title')
    .option('--archived', 'the archived ones')
    .addOption(limitOption())
    .addOption(cursorOption())
    .action(async ({ project, parent, archived, ...filters }) => {
      const { client, out } = openSession(program);
      const page = await client.tasks({
        ...filters,
        projectId: project && (await findProject(client, project)).id,
        parentTaskId: parent && (await findTask(client, parent)).id,
        archived: archived && 'true',
      });
      printPage(out, page, TASK_COLUMNS, 'No tasks. `runtree run` makes one.');
    });

  taskFlags(tasks.command('edit').argument('<task>'))
    .description('Change a task without running it')
    .action(async (id, flags) => {
      const { client, out } = openSession(program);
      const before = await findTask(client, id);
      const task = await client.editTask(before.id, await taskChanges(client, flags, before));
      out.result(
        task,
        () => `Saved task ${shortId(task)}. Run it with \`runtree restart ${shortId(task)}\`.`,
      );
    });

  for (const verb of ['archive', 'unarchive'] as const) {
    tasks
      .command(verb)
      .description(
        verb === 'archive' ? 'Hide a task and stop new runs; its history stays' : 'Bring a task back',
      )
      .argument('<task>')
      .action(async (id) => {
        const { client, out } = openSession(program);
        const task = await client.archiveTask((await findTask(client, id)).id, verb);
        out.result(task, () => `Task ${shortId(task)} is ${verb}d.`);
      });
  }
}
