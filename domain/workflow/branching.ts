// What a node with `parallel` or `each` does next. Pure, like the routing of a sequence.
import { failure } from '../run/failure';
import { type Conclusion, failedWith, isFinal, SUCCEEDED } from '../run/status';
import { type GroupNode, type Node, ON_CONFLICT, PICK } from './definition';
import { conclusionOf, type Entry, isSuccess, type Move, pendingMove, type Step } from './routing';

export interface Fan {
  group: GroupNode;
  branches: Node[];
  concurrency: number;
}

/** The branches of `each` are its body, once for each item, named by their index. */
export function fanOf(group: GroupNode, itemCount: number | undefined, concurrency = Infinity): Fan {
  if (itemCount === undefined) return { group, branches: group.parallel ?? [], concurrency };
  const branches = Array.from({ length: itemCount }, (_, index) => branchOf(group, String(index)));
  return { group, branches, concurrency };
}

export function branchOf(group: GroupNode, name: string): GroupNode {
  const { nodes, parallel, uses, used, inputs, onConflict } = group;
  return { kind: 'workflow', name, routes: [], nodes, parallel, uses, used, inputs, onConflict };
}

/** `winner` is the key of the branch that the group's picker has chosen, once it has. */
export function moveInFan(fan: Fan, steps: Step[], now: number, winner?: string): Move {
  const { pick = 'merge' } = fan.group;
  const byNode = new Map(steps.map((step) => [step.nodeId, step]));
  const ended = fan.branches.flatMap(({ name }) => byNode.get(name) ?? []);
  const succeeded = ended.filter(isSuccess);

  const [earliest] = succeeded.toSorted((a, b) => (a.finishedAt ?? 0) - (b.finishedAt ?? 0));
  if (pick === 'first' && earliest) {
    const losers = steps.filter(({ status }) => !isFinal(status));
    return losers.length > 0
      ? { type: 'cancel', steps: losers }
      : { type: 'end', conclusion: SUCCEEDED, last: earliest };
  }

  const unfinished = runBranches(fan, byNode, now);
  if (unfinished) return unfinished;

  if (pick === 'merge' && succeeded.length === ended.length) {
    return merge(fan.group, succeeded, byNode.get(ON_CONFLICT), now);
  }
  const picker = typeof pick === 'object' && (pick.human ?? pick.judge);
  if (!picker || succeeded.length === 0) return { type: 'end', conclusion: conclusionOfFailed(ended) };
  return choose(picker, succeeded, byNode.get(PICK), winner, now);
}

export function runBranches(
  { branches, concurrency }: Fan,
  byNode: Map<string, Step>,
  now: number,
): Move | undefined {
  const pending = branches.flatMap((node) => {
    const step = byNode.get(node.name);
    return (step && pendingMove(node, step, now)) ?? [];
  });
  // A branch that waits for its next try keeps its place.
  const fresh = branches
    .filter(({ name }) => !byNode.has(name))
    .slice(0, Math.max(concurrency - pending.length, 0));
  const entries: Entry[] = [
    ...pending.flatMap((move) => (move.type === 'enter' ? move.entries : [])),
    ...fresh.map((node) => ({ node, visit: 1, retry: 0, after: [] })),
  ];
  if (entries.length > 0) return { type: 'enter', entries };
  if (pending.length === 0) return undefined;

  const times = pending.flatMap((move) => (move.type === 'wait' && move.until ? [move.until] : []));
  return { type: 'wait', until: times.length > 0 ? Math.min(...times) : undefined };
}

function merge({ onConflict }: GroupNode, branches: Step[], resolver: Step | undefined, now: number): Move {
  if (!resolver || !onConflict) return { type: 'merge', branches };
  const pending = pendingMove(onConflict, resolver, now);
  if (pending) return pending;
  if (isSuccess(resolver)) return { type: 'merge', branches, resolver };
  const conclusion = conclusionOf(onConflict, resolver);
  return {
    type: 'end',
    conclusion: conclusion.outcome === 'failed' ? { ...conclusion, outcome: 'conflict' } : conclusion,
  };
}

function choose(
  picker: Node,
  candidates: Step[],
  step: Step | undefined,
  winner: string | undefined,
  now: number,
): Move {
  if (!step) return { type: 'enter', entries: [{ node: picker, visit: 1, retry: 0, after: candidates }] };
  const pending = pendingMove(picker, step, now);
  if (pending) return pending;

  const chosen = step.status === 'succeeded' && candidates.find(({ nodeId }) => nodeId === winner);
  if (chosen) return { type: 'end', conclusion: SUCCEEDED, last: chosen };
  if (step.status !== 'succeeded') return { type: 'end', conclusion: conclusionOf(picker, step) };
  const rejected = failedWith(failure('rejected', 'A person rejected every candidate'));
  return { type: 'end', conclusion: { ...rejected, outcome: 'reject' } };
}

/** It is an `error` only if no branch failed by its own work. */
export function conclusionOfFailed(branches: Step[], total = branches.length): Conclusion {
  const causes = branches
    .filter((step) => !isSuccess(step))
    .map((step) => conclusionOf({ name: step.nodeId }, step));
  const cause =
    causes.find(({ outcome }) => outcome === 'failed') ?? causes.find(({ outcome }) => outcome === 'error');
  if (!cause?.failure) {
    return failedWith(
      failure('branches_failed', causes.length > 0 ? 'A branch was cancelled' : 'There is no branch to pick'),
    );
  }
  const message = `${causes.length} of ${total} branches did not succeed. ${cause.failure.message}`;
  return { ...cause, failure: { ...cause.failure, message } };
}
