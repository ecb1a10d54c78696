// What a body does next, given how its nodes have ended. Pure, so the same runs always give the same move.
import { type Failure, failure, isBudgetStop } from '../run/failure';
import { isOutage } from '../run/outage';
import type { Recheck, RunInput } from '../run/run';
import { CANCELLED, type Conclusion, failedWith, isFinal, type RunStatus, SUCCEEDED } from '../run/status';
import { type Node, routeOf } from './definition';

/** The latest run of one of a body's nodes. */
export interface Step {
  id: string;
  nodeId: string;
  status: RunStatus;
  outcome: string | null;
  failure: Failure | null;
  visit: number;
  retry: number;
  finishedAt: number | null;
  reused: boolean;
  /** Set for an agent whose next visit could only repeat its last. It has then used up its visits. */
  stuck?: Failure;
  /** Set for a gate that more visits would not turn green. */
  advice?: string;
}

export interface Entry {
  node: Node;
  visit: number;
  /** Tries before this one, in the same visit. */
  retry: number;
  /** The steps that it follows: none at the start of a body, the failed try for a retry. */
  after: Step[];
  recheck?: Recheck;
  /** For an agent that may answer a message and change nothing, which must not take a route round the gates. */
  hasEarlierWork?: boolean;
  /** For a branch that begins on others' work. */
  start?: { baseCommit: string } & Pick<RunInput, 'sentBack' | 'feedback'>;
}

export type Move =
  | { type: 'wait'; until?: number }
  | { type: 'enter'; entries: Entry[] }
  | { type: 'cancel'; steps: Step[] }
  /** With `commit`, they have been put together already. */
  | { type: 'merge'; branches: Step[]; resolver?: Step; commit?: string }
  /** `last` is the step whose commit the body leaves. */
  | { type: 'end'; conclusion: Conclusion; last?: Step };

const MAX_BACKOFF_SECONDS = 3600;

/** `steps` are in the order in which they were entered. */
export function moveInSequence(nodes: Node[], steps: Step[], now: number): Move {
  const last = steps.at(-1);
  const node = last ? nodes.find(({ name }) => name === last.nodeId) : nodes[0];
  if (!node) return { type: 'end', conclusion: SUCCEEDED };
  if (!last) return { type: 'enter', entries: [{ node, visit: 1, retry: 0, after: [] }] };
  return pendingMove(node, last, now) ?? followRoute(nodes, steps, routeOf(node, outcomeOf(last)), last);
}

/** The move from the last step to the node of that name, or to the body's end if there is none. */
export function followRoute(nodes: Node[], steps: Step[], route: string | undefined, last: Step): Move {
  const named = (name: string | undefined): Node | undefined => nodes.find((node) => node.name === name);
  let target = named(route);
  if (!target) return { type: 'end', conclusion: conclusionOf({ name: last.nodeId }, last), last };
  const passed = new Set<Node>();
  for (;;) {
    const { name, maxVisits = Infinity } = target;
    const { visit: visits = 0, stuck } = steps.find(({ nodeId }) => nodeId === name) ?? {};
    if (visits < maxVisits && !stuck) {
      return { type: 'enter', entries: [{ node: target, visit: visits + 1, retry: 0, after: [last] }] };
    }
    passed.add(target);
    // The loop's bound, and so its way out, may be on the gate.
    const gate = stuck && named(last.nodeId);
    target = named(routeOf(target, 'exhausted') ?? (gate && routeOf(gate, 'exhausted')));
    if (!target || passed.has(target)) {
      const cause =
        stuck ?? failure('visits_exhausted', `${name} has had all of its ${visits} visits`, last.advice);
      return { type: 'end', conclusion: failedWith(cause), last };
    }
  }
}

/** What is still to do about a step before its outcome stands: waiting for it, or trying it again. */
export function pendingMove(
  node: Node,
  step: Step,
  now: number,
): Extract<Move, { type: 'wait' | 'enter' }> | undefined {
  if (!isFinal(step.status)) return { type: 'wait' };
  const { attempts = 1, backoffSeconds = 0, on = [] } = node.retry ?? {};
  const code = step.failure?.code;
  const isRetried = on.includes(outcomeOf(step)) || (on.includes('outage') && isOutage(code));
  if (!isRetried || step.retry + 1 >= attempts) return undefined;
  // Another try would spend the budget again, or lack what this one lacked.
  if (isBudgetStop(code) || code === 'gave_up' || code === 'unanswered' || code === 'policy_unmet') {
    return undefined;
  }

  const backoff = Math.min(backoffSeconds * 2 ** step.retry, Math.max(backoffSeconds, MAX_BACKOFF_SECONDS));
  const until = (step.finishedAt ?? 0) + backoff * 1000;
  if (until > now && !step.reused) return { type: 'wait', until };
  return { type: 'enter', entries: [{ node, visit: step.visit, retry: step.retry + 1, after: [step] }] };
}

export function outcomeOf({ outcome }: Pick<Step, 'outcome'>): string {
  return outcome ?? 'cancelled';
}

export function isSuccess(step: Pick<Step, 'outcome' | 'status'>): boolean {
  return (
    step.status === 'succeeded' && ['succeeded', 'unchanged', 'findings', 'approve'].includes(outcomeOf(step))
  );
}

/** How a step that is routed nowhere ends its body. The first cause keeps its code all the way up. */
export function conclusionOf(node: Pick<Node, 'name'>, step: Step): Conclusion {
  if (isSuccess(step)) return SUCCEEDED;
  if (step.status === 'cancelled') return CANCELLED;
  if (!step.failure) {
    return failedWith(failure('rejected', `${node.name}: a person chose ${outcomeOf(step)}`));
  }
  const cause = { ...step.failure, message: `${node.name}: ${step.failure.message}` };
  return { status: 'failed', outcome: step.outcome === 'error' ? 'error' : 'failed', failure: cause };
}
