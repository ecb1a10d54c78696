import { keepPreviousData, useInfiniteQuery } from '@tanstack/react-query';
import { Archive, ListTodo } from 'lucide-react';
import type { ReactNode } from 'react';
import type { QueryOf } from '../../client/types';
import { queries } from '../data/queries';
import { HandOverButton } from '../handover/hand-over-button';
import { ListFilters, NoMatches } from '../runs/list-filters';
import { Button } from '../ui/button';
import { MoreButton } from '../ui/more-button';
import { PageHeader } from '../ui/page';
import { Empty, Loaded } from '../ui/states';
import { useUrlState } from '../ui/use-url-state';
import { NewTaskButton } from './task-dialog';
import { TaskColumns, TaskRow } from './task-row';

export function TasksPage(): ReactNode {
  const [{ search, status, projectId, archived }, setParams] = useUrlState<QueryOf<'GET /tasks'>>();
  const filters = { search: search?.trim(), status, projectId, archived };
  const isFiltered = Object.values(filters).some(Boolean);
  const query = useInfiniteQuery({ ...queries.tasks(filters), placeholderData: keepPreviousData });
  const nothing = isFiltered ? (
    <NoMatches noun="task" />
  ) : (
    <Empty icon={ListTodo} title="No tasks yet" action={<NewTaskButton label="Start a task" tone="plain" />}>
      A task is a prompt for an agent, on one repository. It can be run any number of times.
    </Empty>
  );

  return (
    <>
      <PageHeader title="Tasks">
        <HandOverButton />
        <NewTaskButton />
      </PageHeader>
      <ListFilters label="Search tasks" isFiltered={isFiltered}>
        <Button
          icon={Archive}
          aria-pressed={archived === 'true'}
          onClick={() => setParams({ archived: archived ? '' : 'true' })}
        >
          Archived
        </Button>
      </ListFilters>
      <div className="@container flex min-h-0 flex-1 flex-col overflow-y-auto *:shrink-0">
        {Boolean(query.data?.length) && <TaskColumns />}
        <Loaded query={query}>
          {(tasks) =>
            tasks.length > 0 ? tasks.map((task) => <TaskRow key={task.id} task={task} />) : nothing
          }
        </Loaded>
        <MoreButton query={query} />
      </div>
    </>
  );
}
