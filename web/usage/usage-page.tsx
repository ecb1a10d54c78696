import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { ChartColumn } from 'lucide-react';
import type { ReactNode } from 'react';
import { counted } from '../../domain/common/text';
import { DEFAULT_USAGE_DAYS, type UsageReport } from '../../domain/usage/usage';
import { api } from '../data/api';
import { read, withoutBlanks } from '../data/queries';
import { useProjects } from '../data/use-projects';
import { FilterMenu } from '../ui/filter-menu';
import { PageHeader } from '../ui/page';
import { Segmented } from '../ui/segmented';
import { Empty, Loaded } from '../ui/states';
import { oneOf, useUrlState } from '../ui/use-url-state';
import { Comparison } from './comparison';
import { DayChart } from './day-chart';
import { ALL_MEASURES, MEASURES } from './measures';

const PERIODS = ['7 days', '30 days', '90 days'];
const CHARTS = ['cost', 'runs', 'success', 'time'] as const;

export function UsagePage(): ReactNode {
  const [{ days = String(DEFAULT_USAGE_DAYS), projectId }, setParams] = useUrlState();
  const projects = useProjects().active.map(({ id, name }) => ({ value: id, label: name }));
  const filters = {
    days: days ? Number(days) : undefined,
    projectId,
    timezone: Intl.DateTimeFormat().resolvedOptions().timeZone,
  };
  const query = useQuery({
    ...read(['activity', 'usage', filters], () => api.call('GET /usage', withoutBlanks(filters))),
    placeholderData: keepPreviousData,
  });
  return (
    <>
      <PageHeader title="Usage">
        {projects.length > 1 && <FilterMenu label="Project" name="projectId" options={projects} single />}
        <Segmented
          label="Period"
          options={PERIODS}
          value={`${days} days`}
          onChange={(period) => setParams({ days: String(parseInt(period)) })}
        />
      </PageHeader>
      <Loaded query={query}>
        {(report) =>
          report.total.runs > 0 ? (
            <Report {...report} />
          ) : (
            <Empty icon={ChartColumn} title="No agent has run in this time">
              Once some have, this page compares what they cost, how often they succeed and how long they
              take.
            </Empty>
          )
        }
      </Loaded>
    </>
  );
}

function Report({ total, by }: UsageReport): ReactNode {
  const [params, setParams] = useUrlState();
  const chart = oneOf(CHARTS, params.chart);
  return (
    <div className="flex-1 bg-sunken py-5 gutter">
      <div className="mx-auto max-w-6xl space-y-4">
        <dl aria-label="Totals" className="grid grid-cols-2 gap-3 md:grid-cols-5">
          {ALL_MEASURES.map(({ label, textOf }) => (
            <div key={label} className="card px-4 py-3 max-md:first:col-span-2">
              <dt className="text-xs text-muted">{label}</dt>
              <dd className="text-xl font-semibold tracking-tight tabular-nums">{textOf(total)}</dd>
            </div>
          ))}
        </dl>
        {total.unpricedRuns > 0 && (
          <p className="flex gap-2 text-muted">
            <span aria-hidden className="mt-1 size-3 shrink-0 rounded-xs hatched" />
            {counted(total.unpricedRuns, 'run')} used a model that has no price, so the costs with this mark
            are too low. A profile's prices give a model one.
          </p>
        )}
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
        <Comparison noun="agent" groups={by.agent} />
        <Comparison noun="model" groups={by.model} />
        <Comparison noun="project" groups={by.project} />
        <p className="text-xs text-muted">
          Each run of an agent counts once, on the day that it began. Success is how the agent's own run
          ended, whatever a later gate said. Cancelled and unfinished runs add to the cost only.
        </p>
      </div>
    </div>
  );
}
