import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Run } from '../../domain/run/run';
import { queries } from '../data/queries';
import { shortId } from '../format';
import { Breadcrumbs, Crumb } from '../ui/breadcrumbs';

export function RunBreadcrumbs({ run }: { run: Run }): ReactNode {
  return (
    <Breadcrumbs>
      <Crumb to="/runs">Runs</Crumb>
      <ParentCrumbs run={run} />
      <span className="font-mono">{shortId(run.id)}</span>
    </Breadcrumbs>
  );
}

function ParentCrumbs({ run: { id, parentRunId } }: { run: Run }): ReactNode {
  const { data: parent } = useQuery({ ...queries.run(parentRunId ?? ''), enabled: parentRunId !== null });
  return (
    parent && (
      <>
        <ParentCrumbs run={parent} />
        <Crumb to={`/runs/${parent.id}?step=${id}`}>{parent.title}</Crumb>
      </>
    )
  );
}
