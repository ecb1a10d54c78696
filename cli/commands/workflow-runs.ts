// The commands for a workflow in progress: tree, approvals, decide and signal.
import { allPages, type RuntreeClient } from '../../client';
import { isBatchApproval } from '../../domain/batch/ticking';
import { parseJson } from '../../domain/common/json';
import { MAX_OUTPUT_BYTES } from '../../domain/sandbox/limits';
import type { Run } from '../../domain/run/run';
import { readText } from '../input';
import { findRun } from '../lookup';
import { printable } from '../output';
import { ago, shortId } from '../render';
import { openSession, type Program } from '../session';
import { type Receipts, receiptsToShow, renderQuestion, renderTree } from '../tree';
import { renderLeftAside } from '../views';
import { follow } from '../watch';

const WAITING = { kind: 'human', status: 'queued,waiting', limit: 200 } as const;
const ASKING = { asking: 'true', limit: 200 } as const;

export function addWorkflowRunCommands(program: Program): void {
  program
    .command('tree')
    .description('Show a run with all runs below it')
    .argument('<run>')
    .option('-f, --follow', 'keep drawing until it ends, and exit with its result')
    .action(async (id, flags) => {
      const session = openSession(program);
      const run = await findRun(session.client, id);
      if (flags.follow) return follow(session, run, 'normal');
      const tree = await session.client.tree(run.id);
      session.out.result(tree, (paint) => renderTree(tree, paint));
    });

  program
    .command('approvals')
    .description('List what waits for a decision or an answer, oldest first')
    .action(async () => {
      const { client, out } = openSession(program);
      const items: (Run & Receipts)[] = [];
      for (const query of [WAITING, ASKING]) {
        for await (const run of allPages((cursor) => client.runs({ ...query, cursor }))) items.unshift(run);
      }
      const since = (run: Run): string => run.question?.askedAt ?? run.createdAt;
      items.sort((a, b) => since(a).localeCompare(since(b)));

      for (const run of items) Object.assign(run, await receiptsToShow(client, run));
      const titles = new Map<string, string>();
      for (const id of out.json ? [] : new Set(items.map(({ rootRunId }) => rootRunId))) {
        titles.set(id, (await client.run(id)).title);
      }
      const leftAside = new Map<Run, string>();
      for (const run of out.json ? [] : items) leftAside.set(run, await renderLeftAside(client, run));
      out.result({ items, nextCursor: null }, (paint) => {
        const heading = (run: Run): string =>
          paint.dim(
            `${titles.get(run.rootRunId) ?? ''} (${shortId({ id: run.rootRunId })}), ${ago(since(run))}`,
          );
        return (
          items
            .map((run) => `${heading(run)}\n${renderQuestion(run, paint, run)}${leftAside.get(run) ?? ''}`)
            .join('\n\n') || 'Nothing waits for a decision.'
        );
      });
    });

  program
    .command('decide')
    .description('Answer an approval')
    .argument('<run>', 'the human run, or a workflow run in which only one waits')
    .argument('<choice>')
    .option('-m, --comment <text>', 'passed on to the next agent')
    .option('--items <keys>', 'of a batch: only these, such as totals,export', collectList)
    .option('--waive <names>', 'of a batch: the commands that may stay unverified', collectList)
    .option('--commit <id>', 'only if this is still the commit that waits')
    .action(async (id, choice, { commit: seen = '', ...flags }) => {
      const { client, out } = openSession(program);
      const approval = await findApproval(client, id);
      if (seen && !approval.commit?.startsWith(seen)) {
        throw new Error(
          `The commit that waits is not ${seen}. \`runtree approvals\` shows what is offered now.`,
        );
      }
      // With the commit, a batch refuses to land less than was offered, unless the items are named.
      const commit = (isBatchApproval(approval) && approval.commit) || undefined;
      const decided = await client.decide(approval.id, { choice, commit, ...flags });
      out.result(
        decided,
        () =>
          `Chose ${printable(choice)} for ${decided.title}. Follow it: runtree ${commit ? 'watch' : 'tree -f'} ${shortId({ id: decided.rootRunId })}`,
      );
    });

  program
    .command('signal')
    .description('Send an outside event to a workflow run')
    .argument('<run>')
    .argument('<name>')
    .argument('[json]', 'its body, or - for stdin', '{}')
    .action(async (id, name, text) => {
      const { client, out } = openSession(program);
      const body = parseJson(text === '-' ? await readText(text, MAX_OUTPUT_BYTES) : text);
      if (body === undefined) throw new Error('The body must be JSON, such as \'{"ok": true}\'.');
      const run = await findRun(client, id);
      const workflowRunId = run.kind === 'workflow' ? run.id : (run.parentRunId ?? run.id);
      const signal = await client.signal(workflowRunId, name, body);
      out.result(signal, () => `Sent ${name}.`);
    });
}

function collectList(list: string, earlier: string[] = []): string[] {
  return [...earlier, ...list.split(/[\s,]+/).filter(Boolean)];
}

async function findApproval(client: RuntreeClient, id: string): Promise<Run> {
  const run = await findRun(client, id);
  if (run.kind !== 'workflow' || run.parentRunId) return run;
  const [only, another] = (await client.runs({ ...WAITING, rootRunId: run.id })).items;
  if (only && !another) return only;
  throw new Error(
    `${only ? 'Several approvals wait' : 'No approval waits'} in run ${shortId(run)}. \`runtree approvals\` lists them.`,
  );
}
