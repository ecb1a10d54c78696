import { keepPreviousData, useInfiniteQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { QueryOf } from '../../client/types';
import { RunKind, TriggerKind } from '../../domain/run/run';
import { pollWhileQueued } from '../data/places';
import { queries } from '../data/queries';
import { isShortId } from '../format';
import { HandOverButton } from '../handover/hand-over-button';
import { KeptUploadNotice } from '../run/delete-button';
import { NewTaskButton } from '../tasks/task-dialog';
import { FilterMenu } from '../ui/filter-menu';
import { PageHeader } from '../ui/page';
import { Loaded } from '../ui/states';
import { useUrlState } from '../ui/use-url-state';
import { FirstSteps } from './first-steps';
import { ListFilters, NoMatches } from './list-filters';
import { RunTimeline } from './run-timeline';

export function RunsPage(): ReactNode {
  const [{ search, status, projectId, kind, triggerKind }] = useUrlState<QueryOf<'GET /runs'>>();
  const filters = { search: search?.trim(), status, projectId, kind, triggerKind };
  const isFiltered = Object.values(filters).some(Boolean);
  // Steps are listed below their workflow, unless a filter asks for what only a step can be.
  const wantsSteps = /gate|human|end/.test(kind ?? '') || triggerKind?.includes('workflow');
  const query = useInfiniteQuery({
    ...queries.foundRuns({ ...filters, parentRunId: wantsSteps ? undefined : 'none' }),
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) => pollWhileQueued(state.data?.pages.flatMap(({ items }) => items)),
  });
  const id = filters.search?.toLowerCase() ?? '';
  const isAmbiguous = isShortId(id) && query.data?.[1]?.id.startsWith(id);

  return (
    <>
      <PageHeader title="Runs">
        <HandOverButton />
        <NewTaskButton />
      </PageHeader>
      <KeptUploadNotice />
      <ListFilters label="Search runs" isFiltered={isFiltered}>
        <FilterMenu label="Kind" name="kind" options={RunKind.options} />
        <FilterMenu label="Trigger" name="triggerKind" options={TriggerKind.options} />
      </ListFilters>
      {!isFiltered && query.data && <FirstSteps runs={query.data} />}
      {isAmbiguous && (
        <p role="status" className="border-b py-2 gutter text-muted">
          More than one run has an id that starts with {id}.
        </p>
      )}
      <Loaded query={query}>
        {(runs) =>
          runs.length > 0 ? (
            <RunTimeline
              runs={runs}
              onEndReached={() => query.hasNextPage && void query.fetchNextPage({ cancelRefetch: false })}
            />
          ) : (
            isFiltered && <NoMatches noun="run" />
          )
        }
      </Loaded>
    </>
  );
}
