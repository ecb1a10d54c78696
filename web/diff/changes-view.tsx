import { Download, Layers } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ViewType } from 'react-diff-view';
import { useLocalStorage } from 'usehooks-ts';
import { diffRange, type Run } from '../../domain/run/run';
import { api } from '../data/api';
import { shortId } from '../format';
import { Button, LinkButton } from '../ui/button';
import { Toolbar } from '../ui/page';
import { Segmented } from '../ui/segmented';
import { useUrlState } from '../ui/use-url-state';
import { ChangeCount } from './change-count';
import { RunDiff } from './run-diff';

export function ChangesView({ run }: { run: Run }): ReactNode {
  const [layout, setLayout] = useLocalStorage<ViewType>('diff-layout', 'unified');
  const [params, setParams] = useUrlState();
  const since = params.since === 'origin' ? 'origin' : undefined;
  const hasEarlierWork = diffRange(run)?.from !== diffRange(run, { since: 'origin' })?.from;
  return (
    <>
      <Toolbar>
        <Segmented label="Layout" options={['unified', 'split']} value={layout} onChange={setLayout} />
        {hasEarlierWork && (
          <Button
            icon={Layers}
            aria-pressed={since === 'origin'}
            onClick={() => setParams({ since: since ? '' : 'origin' })}
          >
            With earlier runs
          </Button>
        )}
        <span className="mr-auto ml-1">{!since && run.changes && <ChangeCount {...run.changes} />}</span>
        <code className="font-mono text-xs text-muted select-all max-md:hidden">
          runtree apply {shortId(run.id)}
        </code>
        <LinkButton
          tone="quiet"
          icon={Download}
          title="Download the patch"
          reloadDocument
          to={api.urlOf('GET /runs/:id/diff', run.id, { since })}
          download={`${shortId(run.id)}.patch`}
        />
      </Toolbar>
      <div className="min-h-0 flex-1 overflow-y-auto py-4 gutter">
        <RunDiff run={run} layout={layout} since={since} hasMessageBox />
      </div>
    </>
  );
}
