import { Option } from '@commander-js/extra-typings';
import {
  DEFAULT_USAGE_DAYS,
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

export function addUsageCommands(program: Program): void {
  program
    .command('usage')
    .description("Show agents' cost, success rate and duration")
    .addOption(
      new Option('--by <groupings...>', 'what to group by')
        .choices(Grouping.options)
        .default(Grouping.exclude(['day']).options, 'agent model project'),
    )
    .option('--days <count>', 'how many days, up to and with today', String(DEFAULT_USAGE_DAYS))
    .option('--project <project>', 'only this project, by name or id')
    .option('--timezone <zone>', "whose days they are (default: this machine's)")
    .action(async ({ by, days, project, timezone = Intl.DateTimeFormat().resolvedOptions().timeZone }) => {
      const { client, out } = openSession(program);
      const projectId = project && (await findProject(client, project)).id;
      const report = await client.usage({ days: Number(days), timezone, projectId });
      out.result(report, (paint) =>
        report.total.runs > 0
          ? renderReport(report, by, paint)
          : `No agent has run in the last ${counted(Number(days), 'day')}.`,
      );
    });
}

function renderReport({ total, by }: UsageReport, groupings: Grouping[], paint: Paint): string {
  const heads = ['RUNS', 'SUCCEEDED', 'MEDIAN TIME', 'COST', 'PER SUCCESS'];
  const rows = groupings.flatMap((grouping) => [
    [grouping.toUpperCase(), ...heads].map(paint.dim),
    ...by[grouping].filter(({ runs }) => runs > 0).map((group) => [printable(group.name), ...cellsOf(group)]),
    [],
  ]);
  const note = `\n${counted(total.unpricedRuns, 'run')} used a model that has no price. A profile's \`prices\` gives it one.`;
  return (
    table([...rows, ['Total', ...cellsOf(total)].map(paint.bold)]) + (total.unpricedRuns > 0 ? note : '')
  );
}

function cellsOf(figures: Figures): string[] {
  return [
    String(figures.runs),
    describeRate(figures),
    figures.medianMs === null ? '–' : formatDuration(figures.medianMs),
    describeCost(figures),
    describeCost(figures, 'costPerSuccessUsd'),
  ];
}
