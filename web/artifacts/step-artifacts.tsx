import type { ReactNode } from 'react';
import type { RunTree } from '../../domain/run/tree';
import { useLeaves } from '../approvals/use-leaves';
import { RunArtifacts } from './run-artifacts';

/** The artifacts of the steps that led to a commit, the gates' first. */
export function StepArtifacts({ steps, commit }: { steps: RunTree[]; commit: string | null }): ReactNode {
  const runs = useLeaves(steps).data ?? [];
  return runs
    .toSorted((a, b) => Number(b.kind === 'gate') - Number(a.kind === 'gate'))
    .map((run) => (
      <RunArtifacts
        key={run.id}
        run={run}
        title={run.commit === commit ? run.title : `${run.title} (on another commit)`}
      />
    ));
}
