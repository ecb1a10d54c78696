import { Option } from '@commander-js/extra-typings';
import { usageCsv } from '../../domain/usage/csv';
import { DEFAULT_USAGE_DAYS, describePeriod } from '../../domain/usage/period';
import {
  describeBudget,
  describeCost,
  describeRate,
  type Figures,
  Grouping,
  type UsageReport,
} from '../../domain/usage/usage';
import { counted } from '../../domain/common/text';
import { findProject } from '../lookup';
import { printable, type Paint } from '../output';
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

export function addUsageCommands(program: Program): void {
  program
    .command('usage')
    .description("Show agents' cost, success rate and duration, and what became of their work")
    .addOption(
      new Option('--by <groupings...>', 'what to group by')
        .choices(Grouping.options)
        .default(Grouping.exclude(['day']).options, 'agent model project'),
    )
    .option('--days <count>', `how many days, up to and with today (default: ${DEFAULT_USAGE_DAYS})`)
    .option('--month <month>', 'instead, a calendar month in UTC: this, last, or such as 2027-01')
    .option('--from <date>', 'instead, the first day of a range')
    .option('--to <date>', 'the last day of the range (default: today)')
    .option('--project <project>', 'only this project, by name or id')
    .option('--timezone <zone>', "whose days they are (default: this machine's)")
    .option('--csv', 'print CSV, for a spreadsheet')
    .action(async ({ by, days, project, csv, ...period }) => {
      const { client, out } = openSession(program);
      const report = await client.usage({
        timezone: Intl.DateTimeFormat().resolvedOptions().timeZone,
        ...period,
        days: days === undefined ? undefined : Number(days),
        projectId: project && (await findProject(client, project)).id,
      });
      out.result(report, (paint) => (csv ? usageCsv(report, by).trimEnd() : renderReport(report, by, paint)));
    });
}

function renderReport(report: UsageReport, groupings: Grouping[], paint: Paint): string {
  const { period, total, budgets } = report;
  const parts =
    total.runs > 0
      ? [
          paint.dim(describePeriod(period)),
          renderRuns(report, groupings, paint),
          renderTable(report, groupings, OF_WORK, paint),
        ]
      : [`No agent has run from ${describePeriod(period)}.`];
  if (budgets.projects.length > 0) {
    const rows = budgets.projects.map((budget) => [printable(budget.name), describeBudget(budget)]);
    parts.push(table([['BUDGET', `${budgets.month} (UTC)`].map(paint.dim), ...rows]));
  }
  return parts.join('\n\n');
}

function renderRuns(report: UsageReport, groupings: Grouping[], paint: Paint): string {
  const { unpricedRuns } = report.total;
  const note = `\n${counted(unpricedRuns, 'run')} used a model that has no price. A profile's \`prices\` gives it one.`;
  return renderTable(report, groupings, OF_RUNS, paint) + (unpricedRuns > 0 ? note : '');
}

function renderTable(
  { total, by }: UsageReport,
  groupings: Grouping[],
  columns: Columns,
  paint: Paint,
): string {
  const cellsOf = (figures: Figures): string[] =>
    Object.values(columns).map((cellOf) => String(cellOf(figures)));
  const rows = groupings.flatMap((grouping) => [
    [grouping.toUpperCase(), ...Object.keys(columns)].map(paint.dim),
    ...by[grouping].filter(({ runs }) => runs > 0).map((group) => [printable(group.name), ...cellsOf(group)]),
    [],
  ]);
  return table([...rows, ['Total', ...cellsOf(total)].map(paint.bold)]);
}
