// What has been checked, and on which commit. It follows the work from node to node, so that the verdicts
// of a branch that lost count for nothing.
import { type Failure, failure } from '../failure';

interface Verdict {
  node: string;
  commit: string;
  passed: boolean;
}

export interface Trail {
  lastGate?: Verdict;
  lastApproval?: Verdict;
  /** Of each node's latest visit. */
  verdicts: Verdict[];
}

export const EMPTY_TRAIL: Trail = { verdicts: [] };

function record(trail: Trail, verdict: Verdict): Trail {
  return { ...trail, verdicts: [...trail.verdicts.filter(({ node }) => node !== verdict.node), verdict] };
}

export function afterNode(trail: Trail, verdict: Verdict, { isRunGate = false } = {}): Trail {
  return { ...record(trail, verdict), ...(isRunGate && verdict.passed && { lastGate: verdict }) };
}

export function isApproval(choice: string): boolean {
  return choice.toLowerCase() === 'approve';
}

/**
 * Only `approve` satisfies `requires`. Any choice that might mean yes binds publishing to its commit, and a
 * timeout blocks it. Both err towards refusing.
 */
export function afterHuman(
  trail: Trail,
  node: string,
  commit: string,
  choices: string[],
  outcome: string,
): Trail {
  const next = record(trail, { node, commit, passed: isApproval(outcome) });
  const mayMeanYes = choices.some(isApproval)
    ? isApproval(outcome)
    : choices.includes(outcome) && !/^(reject|rework)$/i.test(outcome);
  return mayMeanYes || outcome === 'timeout'
    ? { ...next, lastApproval: { node, commit, passed: mayMeanYes } }
    : next;
}

/** Branches have no order, so of their verdicts one that does not vouch for the merged commit counts. */
export function mergeTrails(before: Trail, branches: Trail[], commit: string): Trail {
  const merge = (verdictOf: (trail: Trail) => Verdict | undefined): Verdict | undefined => {
    const inherited = verdictOf(before);
    const isInherited = (verdict?: Verdict): boolean =>
      verdict?.node === inherited?.node &&
      verdict?.commit === inherited?.commit &&
      verdict?.passed === inherited?.passed;
    const own = branches.map(verdictOf).filter((verdict) => !isInherited(verdict));
    return own.find((verdict) => objection(verdict, commit)) ?? own[0] ?? inherited;
  };
  const nodes = new Set([before, ...branches].flatMap(({ verdicts }) => verdicts.map(({ node }) => node)));
  return {
    lastGate: merge((trail) => trail.lastGate),
    lastApproval: merge((trail) => trail.lastApproval),
    verdicts: [...nodes].flatMap(
      (name) => merge(({ verdicts }) => verdicts.find(({ node }) => node === name)) ?? [],
    ),
  };
}

/** Why the commit may not be published, if it may not. */
export function uncheckedCommit(trail: Trail, commit: string, requires?: string[]): Failure | null {
  const required = requires?.map(
    (name) => trail.verdicts.find(({ node }) => node === name) ?? { node: name, commit, passed: false },
  );
  const reasons = (required ?? [trail.lastGate, trail.lastApproval]).flatMap(
    (verdict) => objection(verdict, commit) ?? [],
  );
  return reasons.length > 0
    ? failure('unchecked_commit', `The work is at ${commit.slice(0, 8)}, but ${reasons.join(', and ')}`)
    : null;
}

function objection(verdict: Verdict | undefined, commit: string): string | undefined {
  if (!verdict) return undefined;
  if (!verdict.passed) return `${verdict.node} has not passed`;
  return verdict.commit === commit ? undefined : `${verdict.node} passed on ${verdict.commit.slice(0, 8)}`;
}
