// Finds the combination that holds some items on the present base, or asks for one.
import { type Combination, patchOf } from '../workflow/combination';
import { type Move, WAIT } from './moves';
import { sinceLastSuccess, tryAgain } from './no-verdict';
import { type CombinationRow, isOpen, isOwn } from './rows';
import type { Situation } from './situation';
import type { Finished } from './standings';

export type Combined = CombinationRow & { commit: string; output: Combination };

/** It may also have tried items that clashed and have left since, as they add nothing to its commits. */
export function holds({ base }: Situation, row: Combined, items: Finished[]): boolean {
  if (row.originCommit !== base.originCommit || !row.runIds) return false;
  const tried = new Set(row.runIds);
  if (!items.every(({ visit }) => tried.has(visit.id))) return false;

  const keys = new Set(items.map(({ key }) => key));
  return [...row.output.commits.map(({ key }) => key), ...row.output.empty].every((key) => keys.has(key));
}

export function isCombined(row: CombinationRow | undefined): row is Combined {
  return row?.status === 'succeeded';
}

/** `tries` are the earlier rows of that name. */
export function combine(
  { base, now }: Situation,
  { nodeId, title, tries }: { nodeId: string; title: string; tries: CombinationRow[] },
  items: Finished[],
): Move {
  if (tries.some(isOpen)) return WAIT;
  const keys = new Set(items.map(({ key }) => key));
  const patches = items.map((item) =>
    patchOf(item.visit, { ...item, needs: item.needs.filter((need) => keys.has(need)) }),
  );
  const move: Move = { type: 'combine', nodeId, title, originCommit: base.originCommit, patches };
  return tryAgain('Putting the items together', sinceLastSuccess(tries.filter(isOwn)), now, move);
}
