import { duePolls, poll } from '../operations/triggers/git-poll';
import { whileLeading } from '../store/leader';
import type { WorkerContext } from '../activities/context';
import type { Duties } from './repeat';

export function gitDuties(context: WorkerContext, signal: AbortSignal): Duties {
  return {
    async pollRepositories() {
      if ((await duePolls(context)).length === 0) return;
      await whileLeading(context.settings.databaseUrl ?? '', 'git-polls', signal, async (leading) => {
        // Read again, since the last leader may just have polled them.
        for (const trigger of await duePolls(context)) await poll(context, trigger, leading);
      });
    },
  };
}
