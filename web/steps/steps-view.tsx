import { useQuery } from '@tanstack/react-query';
import { lazy, type ReactNode, Suspense } from 'react';
import type { Run } from '../../domain/run/run';
import { flatten } from '../../domain/run/tree';
import { queries } from '../data/queries';
import { Loaded, Loading } from '../ui/states';
import { useUrlState } from '../ui/use-url-state';
import { Waterfall } from '../waterfall/waterfall';
import { Inspector } from './inspector';
import { TreeView } from './tree-view';

const VIEWS = {
  tree: TreeView,
  waterfall: Waterfall,
  topology: lazy(async () => ({ default: (await import('./topology')).Topology })),
};

/** A workflow run's steps, with the inspector beside them. */
export function StepsView({ run, view }: { run: Run; view: keyof typeof VIEWS }): ReactNode {
  const query = useQuery(queries.tree(run));
  const [{ step: selectedId }, setParams] = useUrlState();
  const select = (step?: string): void => setParams({ step });
  const View = VIEWS[view];

  return (
    <Loaded query={query}>
      {(tree) => {
        const steps = flatten(tree);
        const step = steps.find(({ id }) => id === selectedId);
        return (
          <div
            className="relative flex min-h-0 flex-1"
            onKeyDown={({ key, defaultPrevented }) => key === 'Escape' && !defaultPrevented && select()}
          >
            <div className="@container flex min-w-0 flex-1 flex-col">
              <Suspense fallback={<Loading />}>
                <View tree={tree} selectedId={selectedId} onSelect={select} />
              </Suspense>
            </div>
            {step && <Inspector step={step} steps={steps} onSelect={select} />}
          </div>
        );
      }}
    </Loaded>
  );
}
