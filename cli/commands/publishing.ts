import { Option } from '@commander-js/extra-typings';
import type { IssueSummary } from '../../domain/forge/forge';
import { watchFlags } from '../flags';
import { type Columns, printPage } from '../listing';
import { findRun } from '../lookup';
import { renderReceipt } from '../receipt-views';
import { openSession, type Program } from '../session';
import { chooseProject, sourceFlags } from '../source';
import { announceAndFollow } from '../watch';

const COLUMNS: Columns<IssueSummary> = {
  ISSUE: ({ number }) => `#${number}`,
  LABELS: ({ labels }) => labels.join(', ') || '-',
  TITLE: ({ title }) => title,
};

export function addPublishingCommands(program: Program): void {
  watchFlags(program.command('publish').argument('<run>'))
    .description("Push a finished run's work and open its pull request, without running the agent again")
    .addOption(
      new Option('--git-workflow <what>', "for a task; by default the run's own, or pull_request").choices([
        'branch',
        'pull_request',
      ] as const),
    )
    .option('--draft', 'for a task: open the pull request as a draft')
    .option('--pass-fixtures', 'after token_in_work: none of the tokens and keys that the run lists is real')
    .action(async (id, { gitWorkflow, draft, passFixtures, ...flags }) => {
      const session = openSession(program);
      const run = await findRun(session.client, id);
      const publishing = await session.client.publishRun(run.id, { gitWorkflow, draft, passFixtures });
      await announceAndFollow(session, publishing, flags);
    });

  program
    .command('receipt')
    .description("Show what ran on a run's commit, what it found and who approved it")
    .argument('<run>')
    .action(async (id) => {
      const { client, out } = openSession(program);
      const receipt = await client.call('GET /runs/:id/receipt', (await findRun(client, id)).id);
      out.result(receipt, (paint) => renderReceipt(receipt, paint));
    });

  sourceFlags(program.command('issues').argument('[words...]'))
    .description("Search the open issues on a project's forge")
    .action(async (words, flags) => {
      const session = openSession(program);
      const { id } = await chooseProject(session, flags);
      const page = await session.client.issues(id, { search: words.join(' ') || undefined });
      printPage(session.out, page, COLUMNS, 'No open issue matches.');
    });
}
