// What has been checked, and on which commit. It follows the work from node to node, so that the verdicts
// of a branch that lost count for nothing.
import { type Failure, failure } from '../failure';

interface Mark {
  node: string;
  commit: string;
}

export interface Trail {
  lastGate?: Mark;
  lastApproval?: Mark;
  /** The nodes whose latest visit passed. */
  passed: Mark[];
}

export const EMPTY_TRAIL: Trail = { passed: [] };

export type Role = 'gate' | 'approval' | 'other';

export function extendTrail(trail: Trail, mark: Mark, role: Role, passed: boolean): Trail {
  const others = trail.passed.filter(({ node }) => node !== mark.node);
  if (!passed) return { ...trail, passed: others };
  return {
    lastGate: role === 'gate' ? mark : trail.lastGate,
    lastApproval: role === 'approval' ? mark : trail.lastApproval,
    passed: [...others, mark],
  };
}

/** Where a person can say `approve`, only that approves. Elsewhere every choice does that is not plainly a no. */
export function approves(choices: string[], outcome: string): boolean {
  return choices.includes('approve')
    ? outcome === 'approve'
    : choices.includes(outcome) && !['reject', 'rework'].includes(outcome);
}

/** Branches have no order, so of their verdicts the one that did not see the merged commit counts. */
export function mergeTrails(before: Trail, branches: Trail[], commit: string): Trail {
  const same = (a?: Mark, b?: Mark): boolean => a?.node === b?.node && a?.commit === b?.commit;
  const merge = (markOf: (trail: Trail) => Mark | undefined): Mark | undefined => {
    const fresh = branches.map(markOf).filter((mark) => !same(mark, markOf(before)));
    if (fresh.length === 0) return markOf(before);
    return fresh.includes(undefined)
      ? undefined
      : (fresh.find((mark) => mark?.commit !== commit) ?? fresh[0]);
  };
  const nodes = new Set(branches.flatMap(({ passed }) => passed.map(({ node }) => node)));
  return {
    lastGate: merge((trail) => trail.lastGate),
    lastApproval: merge((trail) => trail.lastApproval),
    passed: [...nodes].flatMap(
      (name) => merge(({ passed }) => passed.find(({ node }) => node === name)) ?? [],
    ),
  };
}

/** Why the commit may not be published, if it may not. */
export function uncheckedCommit(trail: Trail, commit: string, requires?: string[]): Failure | null {
  const stale = (mark: Mark): string => `${mark.node} passed on ${mark.commit.slice(0, 8)}`;
  const reasons = requires
    ? requires.flatMap((name) => {
        const mark = trail.passed.find(({ node }) => node === name);
        return mark?.commit === commit ? [] : [mark ? stale(mark) : `${name} has not passed`];
      })
    : [trail.lastGate, trail.lastApproval].flatMap((mark) =>
        mark && mark.commit !== commit ? [stale(mark)] : [],
      );
  return reasons.length > 0
    ? failure('unchecked_commit', `The work is at ${commit.slice(0, 8)}, but ${reasons.join(', and ')}`)
    : null;
}
