// The commands that look at runs, and that cancel and delete them.
import { InvalidArgumentError } from '@commander-js/extra-typings';
import { allPages } from '../../client';
import { isBatchApproval } from '../../domain/batch/ticking';
import { paragraphs } from '../../domain/common/text';
import type { RunEvent } from '../../domain/run/event';
import type { Run } from '../../domain/run/run';
import { isFinal, type RunStatus } from '../../domain/run/status';
import { renderItems, renderOffer } from '../batch-views';
import { verbosityOption } from '../flags';
import { cursorOption, limitOption, printPage } from '../listing';
import { findActiveRun, findProject, findRun, findRunOrTask, findTask, isRun } from '../lookup';
import { parseSeconds } from '../parsers';
import { renderEvent, shortId } from '../render';
import { openSession, type Program } from '../session';
import { describeRun, describeTask, renderLeftAside, RUN_COLUMNS } from '../views';
import { detachOnInterrupt, exitCodeOf, follow, watchAttempts } from '../watch';
import { addRetryCommand, cancelItem } from './batch-items';
import { addPriorityCommand } from './priority';

const LOG_PAGE = 5000;

export function addRunCommands(program: Program): void {
  program
    .command('runs')
    .description('List runs, newest first')
    .option('--project <name>', 'of this project')
    .option('--task <task>', 'of this task')
    .option('--parent <run>', 'directly below this run')
    .option(
      '--all',
      "with workflows' nodes, which otherwise only --task, --kind, --trigger and --parent bring in",
    )
    .option('--status <list>', 'such as failed,cancelled', (list) => list as RunStatus)
    .option('--kind <list>', 'such as agent', (list) => list as Run['kind'])
    .option('--trigger <list>', 'such as manual', (list) => list as Run['triggerKind'])
    .option('--since <when>', 'a date, or a duration ago such as 12h', parseMoment)
    .option('--until <when>', 'likewise', parseMoment)
    .option('--search <text>', 'in the title')
    .addOption(limitOption())
    .addOption(cursorOption())
    .action(async ({ project, task, parent, trigger, since, until, all, ...filters }) => {
      const { client, out } = openSession(program);
      const withNodes = all ?? task ?? filters.kind ?? trigger;
      const page = await client.runs({
        ...filters,
        projectId: project && (await findProject(client, project)).id,
        taskId: task && (await findTask(client, task)).id,
        parentRunId:
          parent && parent !== 'none'
            ? (await findRun(client, parent)).id
            : (parent ?? (withNodes ? undefined : 'none')),
        triggerKind: trigger,
        createdAfter: since,
        createdBefore: until,
      });
      printPage(out, page, RUN_COLUMNS, 'No runs.');
    });

  program
    .command('show')
    .description('Show a run, a batch with its items, or a task with its attempts')
    .argument('<id>')
    .action(async (id) => {
      const { client, out } = openSession(program);
      const found = await findRunOrTask(client, id);
      const project = await client.project(found.projectId);
      if (isRun(found) && found.spec.type === 'batch') {
        const { spec } = found;
        const batch = await client.call('GET /runs/:id/batch', found.id);
        const approval = batch.approvalId && (await client.run(batch.approvalId));
        return out.result({ ...found, batch }, (paint) =>
          paragraphs(
            describeRun(found, project, paint),
            renderItems(found, batch, paint),
            !!approval &&
              isBatchApproval(approval) &&
              renderOffer(approval, batch, spec, paint, { listsItems: false }),
          ),
        );
      }
      if (isRun(found)) {
        const leftAside = await renderLeftAside(client, found);
        return out.result(found, (paint) => describeRun(found, project, paint) + leftAside);
      }
      const [runs, subtasks] = await Promise.all([
        client.runs({ taskId: found.id }),
        client.tasks({ parentTaskId: found.id }),
      ]);
      out.result(found, (paint) => describeTask(found, project, runs.items, subtasks.items, paint));
    });

  program
    .command('logs')
    .description("Print a run's log; with --json, one event a line")
    .argument('<run>')
    .option('-f, --follow', 'keep printing until the run ends, and exit with its result')
    .addOption(verbosityOption())
    .action(async (id, { follow: keepsPrinting, verbosity }) => {
      const { client, out } = openSession(program);
      const run = await findRun(client, id);
      const print = (event: RunEvent): void => out.result(event, (paint) => renderEvent(event, paint));
      if (!keepsPrinting) {
        for await (const event of allPages((cursor) =>
          client.events(run.id, { cursor, verbosity, limit: LOG_PAGE }),
        )) {
          print(event);
        }
        return;
      }
      if (!out.json) {
        process.exitCode = exitCodeOf(await watchAttempts({ client, out }, run, verbosity));
        return;
      }
      detachOnInterrupt(run, out);
      for await (const event of client.followEvents(run.id, verbosity)) {
        if (typeof event !== 'string') print(event);
      }
      process.exitCode = exitCodeOf(await client.run(run.id));
    });

  program
    .command('watch')
    .description("Follow a run until it ends: a batch's items, a workflow's tree or an agent's log")
    .argument('<run>')
    .addOption(verbosityOption())
    .action(async (id, { verbosity }) => {
      const session = openSession(program);
      await follow(session, await findActiveRun(session.client, id), verbosity);
    });

  addRetryCommand(program);
  addPriorityCommand(program);

  program
    .command('cancel')
    .description('Cancel a run; its work so far is kept')
    .argument('<run>')
    .option('--item <key>', 'of a batch: only this item')
    .action(async (id, { item }) => {
      const { client, out } = openSession(program);
      if (item !== undefined) return cancelItem({ client, out }, id, item);
      const run = await client.cancelRun((await findActiveRun(client, id)).id);
      out.result(
        run,
        () => `Run ${shortId(run)} ${isFinal(run.status) ? 'is cancelled' : 'is being cancelled'}.`,
      );
    });

  program
    .command('delete')
    .description('Delete a finished run for good, with its steps, logs, work and upload')
    .argument('<run>')
    .action(async (id) => {
      const { client, out } = openSession(program);
      const run = await findRunOrTask(client, id);
      if (!isRun(run)) {
        throw new Error(`${id} is a task. Name one of its runs; \`runtree runs --task ${id}\` lists them.`);
      }
      const deleted = await client.deleteRun(run.id);
      out.result(deleted, () => `Deleted run ${shortId(run)}.`);
      if (deleted.uploadKeptFor.length > 0) {
        const others = deleted.uploadKeptFor.map((other) => shortId({ id: other })).join(', ');
        out.warn(`Its upload stays until these runs are deleted too: ${others}`);
      }
    });
}

function parseMoment(text: string): string {
  // A bare date is midnight where the user is, as a time without a zone is.
  const date = /^\d{4}-/.test(text)
    ? new Date(text.replace(/^[\d-]+$/, '$&T00:00'))
    : new Date(Date.now() - parseSeconds(text) * 1000);
  if (Number.isNaN(date.getTime())) {
    throw new InvalidArgumentError('Write a date such as 2026-01-31, or a duration such as 12h.');
  }
  return date.toISOString();
}
