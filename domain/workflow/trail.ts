// What has been checked, and on which commit. It follows the work from node to node, so that the verdicts
// of a branch that lost count for nothing.
import { type Failure, failure } from '../run/failure';

export interface Verdict {
  node: string;
  commit: string;
  passed: boolean;
}

export interface Trail {
  /** `byOtherChoice` marks a choice of the workflow's own, which may mean no. */
  lastApproval?: Verdict & { byOtherChoice?: true };
  /** Of each node's latest visit. */
  verdicts: Verdict[];
}

export const EMPTY_TRAIL: Trail = { verdicts: [] };

export function afterNode(trail: Trail, verdict: Verdict): Trail {
  return { ...trail, verdicts: [...trail.verdicts.filter(({ node }) => node !== verdict.node), verdict] };
}

export function isApproval(choice: string): boolean {
  return choice.toLowerCase() === 'approve';
}

export function mayMeanYes(choices: string[], outcome: string): boolean {
  return choices.some(isApproval)
    ? isApproval(outcome)
    : choices.includes(outcome) && !/^(reject|rework)$/i.test(outcome);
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
  const next = afterNode(trail, { node, commit, passed: isApproval(outcome) });
  const passed = mayMeanYes(choices, outcome);
  if (!passed && outcome !== 'timeout') return next;
  const mark = passed && !isApproval(outcome) ? { byOtherChoice: true as const } : {};
  return { ...next, lastApproval: { node, commit, passed, ...mark } };
}

/** Whether a person chose `approve` for this commit, or picked it, in this workflow or in another of the tree. */
export function wasApproved({ lastApproval, verdicts }: Trail, commit: string | null): boolean {
  if (!lastApproval?.passed || lastApproval.byOtherChoice || lastApproval.commit !== commit) return false;
  // The node may have asked again, and got a no.
  return !verdicts.some(({ node, passed }) => node === lastApproval.node && !passed);
}

/** Where the branches' verdicts differ, the worst counts: a failure, or else a pass on another commit than the merged one. */
export function mergeTrails(before: Trail, branches: Trail[], commit: string): Trail {
  const merge = (verdictOf: (trail: Trail) => Verdict | undefined): Verdict | undefined => {
    const inherited = verdictOf(before);
    const isInherited = (verdict?: Verdict): boolean =>
      verdict?.node === inherited?.node &&
      verdict?.commit === inherited?.commit &&
      verdict?.passed === inherited?.passed;
    const own = branches.map(verdictOf).filter((verdict) => !isInherited(verdict));
    const failed = own.find((verdict) => verdict?.passed === false);
    return failed ?? own.find((verdict) => objection(verdict, commit)) ?? own[0] ?? inherited;
  };
  const nodes = new Set([before, ...branches].flatMap(({ verdicts }) => verdicts.map(({ node }) => node)));
  return {
    lastApproval: merge((trail) => trail.lastApproval),
    verdicts: [...nodes].flatMap(
      (name) => merge(({ verdicts }) => verdicts.find(({ node }) => node === name)) ?? [],
    ),
  };
}

/** Why the commit may not be published, if it may not. `gates` are the `run` gates that bind the end. */
export function uncheckedCommit(
  trail: Trail,
  commit: string,
  requires?: string[],
  gates: Verdict[] = [],
): Failure | null {
  const required = requires
    ?.map((name) => trail.verdicts.find(({ node }) => node === name) ?? { node: name, commit, passed: false })
    // A gate that was run again in another body is missing from the trail, so `gates` has its latest verdict.
    .filter(({ node, passed }) => !passed || !gates.some((gate) => gate.node === node));
  const verdicts = [...gates, ...(required ?? [trail.lastApproval])];
  const reasons = [...new Set(verdicts.flatMap((verdict) => objection(verdict, commit) ?? []))];
  return reasons.length > 0
    ? failure('unchecked_commit', `The work is at ${commit.slice(0, 8)}, but ${reasons.join(', and ')}`)
    : null;
}

function objection(verdict: Verdict | undefined, commit: string): string | undefined {
  if (!verdict) return undefined;
  if (!verdict.passed) return `${verdict.node} has not passed`;
  return verdict.commit === commit ? undefined : `${verdict.node} passed on ${verdict.commit.slice(0, 8)}`;
}
