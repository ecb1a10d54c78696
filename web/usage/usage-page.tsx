import { keepPreviousData, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api } from '../data/api';
import { read, withoutBlanks } from '../data/queries';
import { useProjects } from '../data/use-projects';
import { FilterMenu } from '../ui/filter-menu';
import { PageHeader, Toolbar } from '../ui/page';
import { Loaded } from '../ui/states';
import { useUrlState } from '../ui/use-url-state';
import { PeriodPicker, usePeriodQuery } from './period-picker';
import { CsvButton, formatPeriod, Report } from './report';

export function UsagePage(): ReactNode {
  const [{ projectId }] = useUrlState();
  const projects = useProjects().optionsWith(projectId);
  const filters = withoutBlanks({ ...usePeriodQuery(), projectId });
  const query = useQuery({
    ...read(['activity', 'usage', filters], () => api.call('GET /usage', filters)),
    placeholderData: keepPreviousData,
  });
  const period = query.data?.period;
  return (
    <>
      <PageHeader title="Usage">
        {projects.length > 1 && <FilterMenu label="Project" name="projectId" options={projects} single />}
        {period && <CsvButton period={period} url={api.urlOf('GET /usage.csv', filters)} />}
      </PageHeader>
      <Toolbar>
        <PeriodPicker shown={period} />
        {period && <span className="text-xs text-muted md:ml-auto">{formatPeriod(period)}</span>}
      </Toolbar>
      <Loaded query={query}>
        {(report) => (
          <div className="flex-1 bg-sunken py-5 gutter">
            <div className="mx-auto max-w-6xl space-y-4">
              <Report {...report} />
            </div>
          </div>
        )}
      </Loaded>
    </>
  );
}
