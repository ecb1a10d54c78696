import { Search, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { RunStatus } from '../../domain/run/status';
import { useProjects } from '../data/use-projects';
import { LinkButton } from '../ui/button';
import { FilterMenu } from '../ui/filter-menu';
import { Toolbar } from '../ui/page';
import { SearchBox } from '../ui/search-box';
import { Empty } from '../ui/states';
import { useUrlState } from '../ui/use-url-state';

/** What the lists of runs and of tasks both filter by. */
export function ListFilters({
  label,
  isFiltered,
  children,
}: {
  label: string;
  isFiltered: boolean;
  children: ReactNode;
}): ReactNode {
  const [params, setParams] = useUrlState();
  const projects = useProjects().optionsWith(params.projectId);
  return (
    <Toolbar>
      <SearchBox label={label} value={params.search ?? ''} onChange={(search) => setParams({ search })} />
      <FilterMenu label="Status" name="status" options={RunStatus.options} />
      {projects.length > 0 && <FilterMenu label="Project" name="projectId" options={projects} single />}
      {children}
      {isFiltered && (
        <LinkButton tone="quiet" icon={X} to="." replace>
          Clear
        </LinkButton>
      )}
    </Toolbar>
  );
}

export function NoMatches({ noun }: { noun: string }): ReactNode {
  return (
    <Empty icon={Search} title={`No ${noun} matches`}>
      Try other words, or clear the filters.
    </Empty>
  );
}
