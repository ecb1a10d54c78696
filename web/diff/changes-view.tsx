import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ViewType } from 'react-diff-view';
import { useLocalStorage } from 'usehooks-ts';
import type { Run } from '../../domain/run';
import { API } from '../data/http';
import { shortId } from '../format';
import { LinkButton } from '../ui/button';
import { Toolbar } from '../ui/page';
import { Segmented } from '../ui/segmented';
import { ChangeCount } from './change-count';
import { RunDiff } from './run-diff';

export function ChangesView({ run }: { run: Run }): ReactNode {
  const [layout, setLayout] = useLocalStorage<ViewType>('diff-layout', 'unified');
  return (
    <>
      <Toolbar>
        <Segmented label="Layout" options={['unified', 'split']} value={layout} onChange={setLayout} />
        <span className="mr-auto ml-1">{run.changes && <ChangeCount {...run.changes} />}</span>
        <code className="font-mono text-xs text-muted select-all max-md:hidden">
          runtree apply {shortId(run.id)}
        </code>
        <LinkButton
          tone="quiet"
          icon={Download}
          title="Download the patch"
          reloadDocument
          to={`${API}/runs/${run.id}/diff`}
          download={`${shortId(run.id)}.patch`}
        />
      </Toolbar>
      <div className="min-h-0 flex-1 overflow-y-auto py-4 gutter">
        <RunDiff run={run} layout={layout} />
      </div>
    </>
  );
}
