import { NO_CHANGES } from '../../domain/run/run';
import type { StoredRun } from '../../domain/run/stored';
import type { Patch } from '../../domain/workflow/combination';
import type { Db } from '../../store/database';
import { createChild, type NewChild } from './create-child';

type Place = Pick<NewChild, 'nodeId' | 'attempt' | 'visit' | 'follows' | 'originCommit' | 'trail'>;

/** Creates the run that applies `patches` to `baseCommit`. The caller holds the tree's lock. */
export function enterCombination(
  tx: Db,
  parent: StoredRun,
  { title, patches, ...place }: Place & { title: string; baseCommit: string; patches: Patch[] },
): Promise<StoredRun> {
  return createChild(tx, parent, {
    ...place,
    kind: 'gate',
    spec: { type: 'combine', title, patches },
    input: {},
    commit: place.baseCommit,
    changes: NO_CHANGES,
  });
}
