import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { isApprover } from '../../domain/people/people';
import type { Run } from '../../domain/run/run';
import type { RunSpec } from '../../domain/run/spec';
import { queries } from '../data/queries';
import { useMay, useMe } from '../ui/use-may';

export type Approval = Run & { spec: Extract<RunSpec, { type: 'human' }> };

/** What waits for the person who is signed in, the oldest first. */
export function useApprovals(): UseQueryResult<Approval[]> {
  const name = useMe()?.name ?? '';
  const mayDecide = useMay('member');
  const isMine = (run: Run): run is Approval =>
    mayDecide && run.spec.type === 'human' && isApprover(run.spec, name);
  return useQuery({ ...queries.approvals(), select: (runs) => runs.filter(isMine).reverse() });
}
