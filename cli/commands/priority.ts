import { Argument } from '@commander-js/extra-typings';
import { describeWait, Priority } from '../../domain/run/queue';
import { findActiveRun } from '../lookup';
import { shortId } from '../render';
import { openSession, type Program } from '../session';

export function addPriorityCommand(program: Program): void {
  program
    .command('priority')
    .description("Move a run, with all its steps, up or down in the workspace's queue")
    .argument('<run>')
    .addArgument(new Argument('<level>').choices(Priority.options))
    .action(async (id, priority) => {
      const { client, out } = openSession(program);
      const run = await client.changePriority((await findActiveRun(client, id)).id, { priority });
      const place = run.queue ? ` ${describeWait(run.queue)}` : '';
      out.result(run, () => `Run ${shortId(run)} has ${priority} priority.${place}`);
    });
}
