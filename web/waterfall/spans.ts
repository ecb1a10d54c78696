// When a step was queued, waiting and running. Times are milliseconds since 1970.
import { flatten, type RunTree } from '../../domain/run/tree';

export interface Span {
  from: number;
  to: number;
}

export function spansOf(
  { createdAt, startedAt, finishedAt }: RunTree,
  now: number,
): Record<'whole' | 'queued' | 'active', Span> {
  const from = Date.parse(createdAt);
  const to = Math.max(finishedAt ? Date.parse(finishedAt) : now, from);
  const start = startedAt ? Math.min(Math.max(Date.parse(startedAt), from), to) : to;
  return { whole: { from, to }, queued: { from, to: start }, active: { from: start, to } };
}

/** A step with children waits while some step below it does and none is busy. */
export function waitsOf(step: RunTree, now: number): Span[] {
  const edges = flatten(step)
    .filter(({ children }) => children.length === 0)
    .flatMap((leaf) => {
      const { queued, active } = spansOf(leaf, now);
      // An agent may wait out a rate limit and then work. Any other step that waits does nothing else.
      const onlyWaits = leaf.status === 'waiting' || (leaf.kind !== 'agent' && leaf.waitingMs > 0);
      const resumed = onlyWaits ? active.to : Math.min(active.from + leaf.waitingMs, active.to);
      return [
        ...edgesOf(queued, 'busy'),
        ...edgesOf({ ...active, to: resumed }, 'waiting'),
        ...edgesOf({ ...active, from: resumed }, 'busy'),
      ];
    })
    .sort((a, b) => a.at - b.at);

  const waits: Span[] = [];
  const count = { busy: 0, waiting: 0 };
  for (const [index, { at, state, change }] of edges.entries()) {
    count[state] += change;
    const to = edges[index + 1]?.at ?? at;
    if (to > at && count.waiting > 0 && count.busy === 0) waits.push({ from: at, to });
  }
  return waits;
}

function edgesOf<State extends string>(
  { from, to }: Span,
  state: State,
): { at: number; state: State; change: number }[] {
  return [
    { at: from, state, change: 1 },
    { at: to, state, change: -1 },
  ];
}

export function lengthOf({ from, to }: Span): number {
  return to - from;
}
