import { useQueries, type UseQueryOptions } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Virtuoso } from 'react-virtuoso';
import type { Run } from '../../domain/run/run';
import { flatten, type RunTree } from '../../domain/run/tree';
import { pollWhileQueued } from '../data/places';
import { queries } from '../data/queries';
import { EventFeed } from '../events/event-feed';
import { formatDay } from '../format';
import { Loaded } from '../ui/states';
import { useToggles } from '../ui/use-toggles';
import { RunColumns, RunRow } from './run-row';

interface Row {
  key: string;
  render: () => ReactNode;
}

/** Runs by day. A workflow run opens into its steps, and any other run into its log. */
export function RunTimeline({ runs, onEndReached }: { runs: Run[]; onEndReached: () => void }): ReactNode {
  const [open, toggle] = useToggles<string>();
  const openWorkflows = runs.filter(({ id, kind }) => kind === 'workflow' && open.has(id));
  const trees = useQueries({
    queries: openWorkflows.map((run): UseQueryOptions<RunTree> => ({
      ...queries.tree(run),
      refetchInterval: ({ state }) => pollWhileQueued(state.data && flatten(state.data)),
    })),
  });

  // A step may be listed both by itself and below its workflow, so its key is its path.
  const rowsOf = (run: Run | RunTree, depth = 0, key = run.id): Row[] => {
    const isOpen = open.has(key);
    const row = {
      key,
      render: () => <RunRow run={run} depth={depth} expansion={{ isOpen, toggle: () => toggle(key) }} />,
    };
    if (!isOpen) return [row];

    const tree = trees[openWorkflows.indexOf(run)];
    const steps = ('children' in run ? run : tree?.data)?.children;
    if (steps?.length) return [row, ...steps.flatMap((step) => rowsOf(step, depth + 1, `${key}/${step.id}`))];
    const log = <InlineLog run={run} />;
    return [
      row,
      { key: `${key}/log`, render: () => (tree ? <Loaded query={tree}>{() => log}</Loaded> : log) },
    ];
  };

  const rows = runs.flatMap((run, index) => {
    const day = formatDay(run.createdAt);
    const previous = runs[index - 1];
    const heading = {
      key: `${run.id}/day`,
      render: () => (
        <h2 className="border-b bg-sunken gutter text-xs leading-7 font-medium text-muted">{day}</h2>
      ),
    };
    return previous && formatDay(previous.createdAt) === day ? rowsOf(run) : [heading, ...rowsOf(run)];
  });

  return (
    <div className="@container flex min-h-64 flex-1 flex-col">
      <RunColumns className="overflow-hidden [scrollbar-gutter:stable]" />
      <div className="relative flex-1">
        <Virtuoso
          role="region"
          aria-label="Timeline"
          className="absolute! inset-0 [scrollbar-gutter:stable]"
          data={rows}
          defaultItemHeight={41}
          increaseViewportBy={400}
          endReached={onEndReached}
          computeItemKey={(_, { key }) => key}
          itemContent={(_, { render }) => render()}
        />
      </div>
    </div>
  );
}

function InlineLog({ run }: { run: Run }): ReactNode {
  return (
    <div className="border-b bg-sunken py-3 gutter">
      <div className="flex h-80 overflow-clip card">
        <EventFeed runId={run.reusedFromRunId ?? run.id} />
      </div>
    </div>
  );
}
