import { type Command, Option } from '@commander-js/extra-typings';
import type { QueryOf } from '../../client/types';
import { usageCsv } from '../../domain/usage/csv';
import { DEFAULT_USAGE_DAYS, describePeriod } from '../../domain/usage/period';
import {
  type AnyUsage,
  budgetsIn,
  describeBudget,
  describeCost,
  describeRate,
  type Figures,
  Grouping,
  OrganisationGrouping,
} from '../../domain/usage/usage';
import { counted } from '../../domain/common/text';
import type { WithFlags } from '../flags';
import { findProject } from '../lookup';
import { openOrganisation } from '../organisation';
import { type Output, printable, type Paint } from '../output';
import { formatDuration, table } from '../render';
import { openSession, type Program } from '../session';

type Columns = Record<string, (figures: Figures) => string | number>;

const OF_RUNS: Columns = {
  RUNS: ({ runs }) => runs,
  SUCCEEDED: describeRate,
  'MEDIAN TIME': ({ medianMs }) => (medianMs === null ? '–' : formatDuration(medianMs)),
  COST: (figures) => describeCost(figures),
  'PER SUCCESS': (figures) => describeCost(figures, 'costPerSuccessUsd'),
};

const OF_WORK: Columns = {
  'PIECES OF WORK': ({ pieces }) => pieces,
  MERGED: ({ merged }) => merged,
  CLOSED: ({ closed }) => closed,
  'SENT BACK': ({ sentBack }) => sentBack,
  'PER MERGED': (figures) => describeCost(figures, 'costPerMergedUsd'),
};

interface UsageFlags {
  by: OrganisationGrouping[];
  days?: string;
  month?: string;
  from?: string;
  to?: string;
  timezone?: string;
  csv?: true;
}

export function addUsageCommands(program: Program): void {
  usageFlags(program.command('usage'), Grouping.options, ['agent', 'model', 'project'])
    .description("Show agents' cost, success rate and duration, and what became of their work")
    .option('--project <project>', 'only this project, by name or id')
    .action(async ({ project, ...flags }) => {
      const { client, out } = openSession(program);
      const projectId = project && (await findProject(client, project)).id;
      print(out, await client.usage({ ...periodIn(flags), projectId }), flags);
    });
}

export function addOrganisationUsageCommand(group: Command, program: Program): void {
  usageFlags(group.command('usage'), OrganisationGrouping.options, ['workspace', 'model'])
    .description('Show the usage across its workspaces')
    .action(async (flags) => {
      const { client, out, organisation } = await openOrganisation(program);
      print(out, await client.call('GET /organisations/:id/usage', organisation.id, periodIn(flags)), flags);
    });
}

function usageFlags(
  command: Command,
  groupings: OrganisationGrouping[],
  usual: OrganisationGrouping[],
): WithFlags<[], object, UsageFlags> {
  return command
    .addOption(
      new Option('--by <groupings...>', 'what to group by')
        .choices(groupings)
        .default(usual, usual.join(' ')),
    )
    .option('--days <count>', `how many days, up to and with today (default: ${DEFAULT_USAGE_DAYS})`)
    .option('--month <month>', 'instead, a calendar month in UTC: this, last, or such as 2027-01')
    .option('--from <date>', 'instead, the first day of a range')
    .option('--to <date>', 'the last day of the range (default: today)')
    .option('--timezone <zone>', "whose days they are (default: this machine's)")
    .option('--csv', 'print CSV, for a spreadsheet');
}

function periodIn({ by, csv, days, ...period }: UsageFlags): QueryOf<'GET /organisations/:id/usage'> {
  return {
    timezone: Intl.DateTimeFormat().resolvedOptions().timeZone,
    ...period,
    days: days === undefined ? undefined : Number(days),
  };
}

function print(out: Output, report: AnyUsage, { by, csv }: UsageFlags): void {
  out.result(report, (paint) => (csv ? usageCsv(report, by).trimEnd() : renderReport(report, by, paint)));
}

function renderReport(report: AnyUsage, groupings: OrganisationGrouping[], paint: Paint): string {
  const { period, total, budgets } = report;
  const parts =
    total.runs > 0
      ? [
          paint.dim(describePeriod(period)),
          renderRuns(report, groupings, paint),
          renderTable(report, groupings, OF_WORK, paint),
        ]
      : [`No agent has run from ${describePeriod(period)}.`];
  const rows = budgetsIn(budgets).map((budget) => [printable(budget.name), describeBudget(budget)]);
  if (rows.length > 0) parts.push(table([['BUDGET', `${budgets.month} (UTC)`].map(paint.dim), ...rows]));
  return parts.join('\n\n');
}

function renderRuns(report: AnyUsage, groupings: OrganisationGrouping[], paint: Paint): string {
  const { unpricedRuns } = report.total;
  const note = `\n${counted(unpricedRuns, 'run')} used a model that has no price. A profile's \`prices\` gives it one.`;
  return renderTable(report, groupings, OF_RUNS, paint) + (unpricedRuns > 0 ? note : '');
}

function renderTable(
  { total, by }: AnyUsage,
  groupings: OrganisationGrouping[],
  columns: Columns,
  paint: Paint,
): string {
  const cellsOf = (figures: Figures): string[] =>
    Object.values(columns).map((cellOf) => String(cellOf(figures)));
  const rows = groupings.flatMap((grouping) => [
    [grouping.toUpperCase(), ...Object.keys(columns)].map(paint.dim),
    ...(by[grouping] ?? [])
      .filter(({ runs }) => runs > 0)
      .map((group) => [printable(group.name), ...cellsOf(group)]),
    [],
  ]);
  return table([...rows, ['Total', ...cellsOf(total)].map(paint.bold)]);
}
