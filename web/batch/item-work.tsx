import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { queries } from '../data/queries';
import { RunDiff } from '../diff/run-diff';
import { FindingsAndClaim } from '../receipt/receipt';
import { Loaded } from '../ui/states';

/** One item's own change. Comments on its lines go along when it is sent back. */
export function ItemWork({ runId }: { runId: string }): ReactNode {
  return (
    <Loaded query={useQuery(queries.run(runId))}>
      {(run) => (
        <div className="min-w-0 space-y-3">
          <FindingsAndClaim work={run} />
          <RunDiff run={run} hasMessageBox />
        </div>
      )}
    </Loaded>
  );
}
