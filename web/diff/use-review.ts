import { useQuery } from '@tanstack/react-query';
import { useMemo } from 'react';
import { proofOf } from '../../domain/proof/findings';
import type { Hunk } from '../../domain/proof/output';
import { type EarlierReview, earlierReview } from '../../domain/review/earlier';
import { readsMessages } from '../../domain/run/listening';
import type { Run } from '../../domain/run/run';
import { flatten } from '../../domain/run/tree';
import { api } from '../data/api';
import { queries, readAll } from '../data/queries';

export interface Review {
  /** As it is now, which for an approval may be decided. */
  run: Run;
  earlier?: EarlierReview;
  untested: Hunk[];
  /** Whether an agent would read a message to the run. */
  hasAgent: boolean;
}

/** What the run's tree knows of its diff. Undefined while that is read; a diff is shown even if it cannot be. */
export function useReview(run: Run): Review | undefined {
  const { rootRunId } = run;
  const tree = useQuery(queries.tree({ id: rootRunId, rootRunId }));
  const messages = useQuery({
    ...readAll(['fixed', 'first-messages', rootRunId], (cursor) =>
      api.call('GET /runs/:id/messages', rootRunId, { cursor }),
    ),
    enabled: Boolean(tree.data?.followUpOfRunId),
  });
  const isRead = (tree.isFetched || tree.isSuccess) && (messages.isFetched || !messages.isEnabled);

  return useMemo(() => {
    if (!isRead) return undefined;
    if (!tree.data) return { run, untested: [], hasAgent: readsMessages(run) };
    const runs = flatten(tree.data);
    const inTree = runs.find(({ id }) => id === run.id);
    const proofs = runs.filter(({ commit }) => commit === run.commit).map((gate) => proofOf(gate)?.untested);
    return {
      run: (run.kind === 'human' && inTree) || run,
      earlier: earlierReview(run, tree.data, messages.data ?? []),
      untested: proofs.findLast(Boolean) ?? [],
      hasAgent: (inTree ? flatten(inTree) : [run]).some(readsMessages),
    };
  }, [isRead, run, tree.data, messages.data]);
}
