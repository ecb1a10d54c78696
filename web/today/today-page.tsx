import { useInfiniteQuery, useQuery } from '@tanstack/react-query';
import { Sunrise } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { rowsOf, type Today } from '../../domain/today/today';
import { api } from '../data/api';
import { PLACE_POLL_MS } from '../data/places';
import { queries, read } from '../data/queries';
import { MINUTE } from '../format';
import { HandOverButton } from '../handover/hand-over-button';
import { FirstSteps } from '../runs/first-steps';
import { NewTaskButton } from '../tasks/task-dialog';
import { Notice } from '../ui/notice';
import { PageHeader } from '../ui/page';
import { Empty, Loaded } from '../ui/states';
import { Overview } from './overview';
import { Sections } from './sections';

/** On a busy night something changes all the time, and each read takes in every batch. */
const LEAST_AGE_MS = 2000;

export function TodayPage(): ReactNode {
  // Rows also age out, which no change announces.
  const query = useQuery({
    ...read(['activity', 'today'], () => api.call('GET /today')),
    refetchInterval: ({ state }) => (state.data?.working.some(({ queue }) => queue) ? PLACE_POLL_MS : MINUTE),
    meta: { leastAgeMs: LEAST_AGE_MS },
  });
  const runs = useInfiniteQuery(queries.runs({ parentRunId: 'none', limit: 10 })).data;
  return (
    <>
      <PageHeader title="Today">
        <NewTaskButton tone="plain" />
        <HandOverButton tone="plain" />
      </PageHeader>
      {runs && <FirstSteps runs={runs} />}
      <Loaded query={query}>{(today) => <Morning today={today} />}</Loaded>
    </>
  );
}

function Morning({ today }: { today: Today }): ReactNode {
  if (rowsOf(today).length === 0) {
    return (
      <Empty
        icon={Sunrise}
        title="Nothing waits for you"
        action={<HandOverButton tone="primary" label="Hand over a backlog" />}
      >
        Hand over a backlog in the evening. In the morning it is here: proven together, and ready to land.
      </Empty>
    );
  }
  return (
    <div className="flex-1 bg-sunken px-2 py-3 md:p-6">
      <div className="mx-auto max-w-5xl space-y-5 md:space-y-7">
        <Overview today={today} />
        <Sections today={today} />
        {today.isCut && (
          <Notice tone="info">
            There is more work than this page shows.{' '}
            <Link to="/runs" className="link underline">
              See all runs
            </Link>
          </Notice>
        )}
      </div>
    </div>
  );
}
