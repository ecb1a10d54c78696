import { useQuery } from '@tanstack/react-query';
import { Network } from 'lucide-react';
import type { ReactNode } from 'react';
import { useParams } from 'react-router';
import type { Run } from '../../domain/run/run';
import { artifactsQuery, hasArtifacts } from '../artifacts/queries';
import { RunArtifacts } from '../artifacts/run-artifacts';
import { ItemsView } from '../batch/items-view';
import { pollWhileQueued } from '../data/places';
import { queries } from '../data/queries';
import { ChangesView } from '../diff/changes-view';
import { EventFeed } from '../events/event-feed';
import { RunFindings } from '../receipt/receipt';
import { StepsView } from '../steps/steps-view';
import { MessageBox } from '../talk/message-box';
import { Button } from '../ui/button';
import { Segmented } from '../ui/segmented';
import { Loaded } from '../ui/states';
import { oneOf, useUrlState } from '../ui/use-url-state';
import { hasDiff } from './commit';
import { RunHeader } from './run-header';
import { RunInputButton } from './run-input';

type View = 'items' | 'tree' | 'waterfall' | 'events' | 'changes' | 'artifacts';

export function RunPage(): ReactNode {
  const { id = '' } = useParams();
  const query = useQuery({
    ...queries.run(id),
    refetchInterval: ({ state }) => pollWhileQueued([state.data]),
  });
  return <Loaded query={query}>{(run) => <RunViews key={run.id} run={run} />}</Loaded>;
}

function ownViews({ kind, spec, reusedFromRunId }: Run): [View, ...View[]] {
  if (spec.type === 'batch') return ['items', 'tree', 'waterfall', 'events'];
  if (spec.type === 'proof' && !reusedFromRunId) return ['tree', 'events'];
  return kind === 'workflow' ? ['tree', 'waterfall'] : ['events'];
}

function RunViews({ run }: { run: Run }): ReactNode {
  const [params, setParams] = useUrlState();
  const views = ownViews(run);
  if (hasDiff(run)) views.push('changes');
  if (hasArtifacts(useQuery(artifactsQuery(run)).data)) views.push('artifacts');
  const view = oneOf(views, params.view);
  const isTopology = params.topology === 'on';

  return (
    <>
      <RunHeader run={run} />
      <div className="shrink-0 pt-3 gutter empty:hidden">
        <RunFindings run={run} />
      </div>
      <div className="flex h-full shrink-0 flex-col md:min-h-80 md:flex-1">
        <div className="flex items-center justify-between gap-2 border-b py-3 gutter">
          <Segmented
            label="View"
            options={views}
            value={view}
            onChange={(next) => setParams({ view: next })}
          />
          {run.kind !== 'workflow' && <RunInputButton run={run} />}
          {view === 'waterfall' && (
            <Button
              icon={Network}
              aria-pressed={isTopology}
              onClick={() => setParams({ topology: isTopology ? '' : 'on' })}
            >
              Topology
            </Button>
          )}
        </div>
        {view === 'items' && <ItemsView run={run} />}
        {view === 'events' && <EventFeed runId={run.id} />}
        {view === 'changes' && <ChangesView run={run} />}
        {view === 'artifacts' && (
          <div tabIndex={0} className="min-h-0 flex-1 overflow-y-auto py-4 gutter">
            <RunArtifacts run={run} />
          </div>
        )}
        {view === 'tree' && <StepsView run={run} view="tree" />}
        {view === 'waterfall' && <StepsView run={run} view={isTopology ? 'topology' : 'waterfall'} />}
        {run.spec.type !== 'batch' && <MessageBox run={run} />}
      </div>
    </>
  );
}
