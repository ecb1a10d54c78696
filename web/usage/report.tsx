import { ChartColumn, Download } from 'lucide-react';
import type { ReactNode } from 'react';
import { counted } from '../../domain/common/text';
import type { Period } from '../../domain/usage/period';
import type { AnyUsage } from '../../domain/usage/usage';
import { LinkButton } from '../ui/button';
import { Segmented } from '../ui/segmented';
import { Empty } from '../ui/states';
import { oneOf, useUrlState } from '../ui/use-url-state';
import { Budgets } from './budgets';
import { Comparison } from './comparison';
import { DayChart } from './day-chart';
import { MEASURES, VIEWS } from './measures';

const CHARTS = ['cost', 'runs', 'success', 'time', 'merged'] as const;
const COMPARED = ['outcomes', 'runs'] as const;
const dateFormat = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeZone: 'UTC' });

export function Report(report: AnyUsage): ReactNode {
  if (report.total.runs > 0) return <Figures {...report} />;
  return (
    <>
      <Budgets {...report.budgets} />
      <Empty icon={ChartColumn} title="No agent has run in this time">
        Once some have, this page compares what they cost, how often they succeed and how long they take.
      </Empty>
    </>
  );
}

export function CsvButton({ period, url }: { period: Period; url: string }): ReactNode {
  return (
    <LinkButton icon={Download} reloadDocument to={url} download={`usage-${period.from}-to-${period.to}.csv`}>
      Download CSV
    </LinkButton>
  );
}

export function formatPeriod({ from, to, timezone }: Period): string {
  return `${dateFormat.formatRange(new Date(from), new Date(to))}, ${timezone}`;
}

function Figures({ total, by, budgets }: AnyUsage): ReactNode {
  const [params, setParams] = useUrlState();
  const chart = oneOf(CHARTS, params.chart);
  const compared = oneOf(COMPARED, params.compare ?? (total.merged + total.closed > 0 ? 'outcomes' : 'runs'));
  return (
    <>
      <dl aria-label="Totals" className="grid grid-cols-2 gap-3 md:grid-cols-5">
        {[...VIEWS.outcomes, ...VIEWS.runs].map(({ label, textOf }) => (
          <div key={label} className="card px-4 py-3">
            <dt className="text-xs text-muted">{label}</dt>
            <dd className="text-xl font-semibold tracking-tight tabular-nums">{textOf(total)}</dd>
          </div>
        ))}
      </dl>
      {total.unpricedRuns > 0 && (
        <p className="flex gap-2 text-muted">
          <span aria-hidden className="mt-1 size-3 shrink-0 rounded-xs hatched" />
          {counted(total.unpricedRuns, 'run')} used a model that has no price, so the costs with this mark are
          too low. A profile's prices give a model one.
        </p>
      )}
      <Budgets {...budgets} />
      <section aria-label="By day" className="card">
        <div className="flex flex-wrap items-center justify-between gap-2 px-4 pt-3">
          <h2 className="font-semibold">{MEASURES[chart].label} by day</h2>
          <Segmented
            label="Chart"
            options={CHARTS}
            value={chart}
            onChange={(next) => setParams({ chart: next })}
          />
        </div>
        <DayChart measure={MEASURES[chart]} days={by.day} />
      </section>
      <div className="flex items-center justify-between gap-2 pt-2">
        <h2 className="font-semibold">Compare</h2>
        <Segmented
          label="Compare"
          options={COMPARED}
          value={compared}
          onChange={(compare) => setParams({ compare })}
        />
      </div>
      {(['workspace', 'agent', 'model', 'project'] as const).map(
        (noun) =>
          by[noun] && <Comparison key={noun} noun={noun} groups={by[noun]} measures={VIEWS[compared]} />,
      )}
      <p className="text-xs text-muted">
        A piece of work counts once, however many attempts it took, under the agent and the model that last
        wrote it. A run counts on the day that it began, and is no success if a gate or a person rejected its
        work. Cancelled and unfinished runs add to the cost only.
      </p>
    </>
  );
}
