import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import type { Run } from '../../domain/run';
import type { RunSpec } from '../../domain/spec';
import { queries } from '../data/queries';

export type Approval = Run & { spec: Extract<RunSpec, { type: 'human' }> };

/** What waits for the person who is signed in, the oldest first. */
export function useApprovals(): UseQueryResult<Approval[]> {
  const name = useQuery(queries.me()).data?.name ?? '';
  const isMine = (run: Run): run is Approval =>
    run.spec.type === 'human' && (run.spec.approvers?.includes(name) ?? true);
  return useQuery({ ...queries.approvals(), select: (runs) => runs.filter(isMine).reverse() });
}
