import { counted } from '../../domain/common/text';
import type { Work } from '../../domain/today/today';
import { findProject } from '../lookup';
import { openSession, type Program } from '../session';
import { renderToday } from '../today-views';

export function addTodayCommands(program: Program): void {
  program
    .command('today')
    .description('Show what is ready to land, what asks, what failed and what has landed')
    .option('--project <project>', 'only this project, by name or id')
    .option('--all', 'also every row of the sections that need nobody')
    .action(async ({ project, all = false }) => {
      const { client, out } = openSession(program);
      const projectId = project && (await findProject(client, project)).id;
      const today = await client.today({ projectId });
      out.result(today, (paint) => renderToday(today, all, paint));
    });

  program
    .command('dismiss')
    .description('Take work that could not be done off Today')
    .argument('[work...]', "each by its run's id, or by its key if it is an item of a batch")
    .option('--all', 'all that could not be done')
    .action(async (names, { all }) => {
      if (!all && names.length === 0) throw new Error('Name the work to dismiss, or give --all.');
      const { client, out } = openSession(program);
      const { failed } = await client.today();
      const ids = (all ? failed : names.map((name) => findFailure(failed, name))).map(({ id }) => id);
      if (ids.length > 0) await client.call('POST /today/dismissals', { ids });
      out.result({ ids }, () => `Dismissed ${counted(ids.length, 'failure')}.`);
    });
}

function findFailure(failed: Work[], name: string): Work {
  const byKey = failed.filter(({ batch }) => batch?.key === name);
  const [found, other] = byKey.length > 0 ? byKey : failed.filter(({ runId }) => runId?.startsWith(name));
  if (found && !other) return found;
  throw new Error(
    `"${name}" names ${found ? 'more than one' : 'none'} of the failures that \`runtree today\` lists.`,
  );
}
