// What a group with `needs` or `verify` does next. It combines its branches' patches, where another would merge their commits.
import { counted, someOf } from '../common/text';
import { failure } from '../run/failure';
import { type Conclusion, failedWith, isFinal } from '../run/status';
import { moveInBlame } from './blame';
import { conclusionOfFailed, type Fan, runBranches } from './branching';
import type { Combination, Patch } from './combination';
import { COMBINE, dependentsAmong, startOfBranch, VERIFY, VERIFY_PREFIX } from './definition';
import { blockedBy, type Dependent, inOrderOfNeeds, mayStart, withNeeds } from './needs';
import { conclusionOf, type Entry, isSuccess, type Move, pendingMove, type Step } from './routing';

export const MAX_TIMES_SENT_BACK = 2;
const MAX_NAMED = 10;

export type Work = Pick<Patch, 'key' | 'needs' | 'from' | 'to'>;

/** What the group's runs say beside their steps. */
export interface Facts {
  base: string;
  /** Of each branch that has succeeded, by its name. */
  work: Map<string, Pick<Work, 'from' | 'to'>>;
  /** Of the steps that combine and have succeeded, by their node. */
  combined: Map<string, Combination & { patches: Work[]; commit: string }>;
  /** Of all tries of the nodes that verify, in order. */
  verifications: (Pick<Step, 'id' | 'nodeId' | 'outcome'> & { commit: string })[];
}

/** These need more than a node's settings. `after` is the combination that they are about. */
export type MoveTogether =
  | { type: 'combine'; nodeId: string; title: string; patches: Work[]; after: Step[] }
  | { type: 'verify'; nodeId: string; title: string; commit: string; after: Step }
  /** `verificationId` is the run that they are blamed for, unless they clash. */
  | { type: 'sendBack'; branches: Step[]; verificationId?: string; after: Step };

type Next = Move | MoveTogether;

interface State extends Facts {
  byNode: Map<string, Step>;
  order: Dependent[];
  /** How many more branches may run. */
  room: number;
}

interface Gathered extends Pick<Combination, 'commits'> {
  type: 'gathered';
  commit: string;
  step: Step;
}

const WAIT = { type: 'wait' } as const;

export function moveTogether(fan: Fan, steps: Step[], facts: Facts, now: number): Next {
  const byNode = new Map(steps.map((step) => [step.nodeId, step]));
  const order = inOrderOfNeeds(dependentsAmong(fan.branches));
  const busy = fan.branches.filter((node) => {
    const step = byNode.get(node.name);
    return step && pendingMove(node, step, now);
  });
  const state = { ...facts, byNode, order, room: fan.concurrency - busy.length };

  const starts = new Map<string, Pick<Entry, 'start' | 'after'>>();
  let stop: Move | undefined;
  const waiting = order.filter(({ key }) => !byNode.has(key));
  for (const branch of mayStart(waiting, new Set(facts.work.keys()))) {
    const next = startFor(branch, state);
    if (!('type' in next)) starts.set(branch.key, next);
    else if (next.type === 'end') stop ??= next;
    else if (next.type !== 'wait') return next;
  }

  const branches = fan.branches.filter(({ name }) => byNode.has(name) || starts.has(name));
  const running = runBranches({ ...fan, branches }, byNode, now);
  if (running?.type === 'enter') {
    return {
      ...running,
      entries: running.entries.map((entry) => ({ ...entry, ...starts.get(entry.node.name) })),
    };
  }
  if (running) return running;
  if (!steps.every(({ status }) => isFinal(status))) return WAIT;

  const ended = order.flatMap(({ key }) => byNode.get(key) ?? []);
  if (!ended.every(isSuccess)) return { type: 'end', conclusion: conclusionOfBlocked(order, ended) };
  if (stop) return stop;
  const all = gather(COMBINE, 'Combine the branches', order, state);
  if (all.type !== 'gathered') return all;
  const inFileOrder = fan.branches.flatMap(({ name }) => byNode.get(name) ?? []);
  return (
    (fan.group.verify && verify(all, state)) || { type: 'merge', branches: inFileOrder, commit: all.commit }
  );
}

/** Where a branch begins, or what has to happen before it can. */
function startFor({ key, needs }: Dependent, state: State): Pick<Entry, 'start' | 'after'> | Next {
  const { byNode, order, work, base } = state;
  if (needs.length <= 1) {
    const baseCommit = needs.map((need) => work.get(need)?.to)[0] ?? base;
    return { start: { baseCommit }, after: needs.flatMap((need) => byNode.get(need) ?? []) };
  }

  // A branch that was sent back has been built on whatever came before it.
  const needed = withNeeds(order, needs);
  const lastSentBack = order.findLastIndex(
    (each) => needed.has(each.key) && wasSentBack(byNode.get(each.key)),
  );
  const parts = order.filter((each, place) => place < lastSentBack || needed.has(each.key));
  if (!parts.every((part) => work.has(part.key))) return WAIT;
  const gathered = gather(startOfBranch(key), `Combine what ${key} needs`, parts, state);
  return gathered.type === 'gathered'
    ? { start: { baseCommit: gathered.commit }, after: [gathered.step] }
    : gathered;
}

/** The branches' work as one commit each, once none of them clashes. */
function gather(nodeId: string, title: string, parts: Dependent[], state: State): Gathered | Next {
  const { byNode, work, combined, base } = state;
  const step = byNode.get(nodeId);
  const result = combined.get(nodeId);
  if (step && !isFinal(step.status)) return WAIT;
  if (step && !result) return { type: 'end', conclusion: conclusionOf({ name: title }, step) };

  const patches = parts
    .map(({ key, needs }) => ({ key, needs: [...needs], from: base, to: base, ...work.get(key) }))
    .filter(({ from, to, needs }) => from !== to || needs.length > 0);
  if (!step || !result || !isSameWork(result.patches, patches)) {
    return {
      type: 'combine',
      nodeId,
      title,
      patches,
      after: parts.flatMap(({ key }) => byNode.get(key) ?? []),
    };
  }
  const { commits, commit, clashes } = result;
  return clashes.length > 0 ? mendClashes(clashes, step, state) : { type: 'gathered', commits, commit, step };
}

/** Those that clash in the same file take turns, or their mends would clash with each other. */
function mendClashes(clashes: Combination['clashes'], combination: Step, { byNode, room }: State): Next {
  const taken = new Set<string>();
  const branches: Step[] = [];
  for (const { key, files } of clashes) {
    const step = byNode.get(key);
    const isFirst = !files.some((file) => taken.has(file));
    for (const file of files) taken.add(file);
    if (!step || !isFirst) continue;
    if (step.visit > MAX_TIMES_SENT_BACK) {
      const cause = `The branch ${key} still clashes with those before it, in ${named(files)}, ${AFTER_TRIES}`;
      const advice = 'Give the branches separate files, or have one need the other.';
      return {
        type: 'end',
        conclusion: { ...failedWith(failure('merge_conflict', cause, advice)), outcome: 'conflict' },
      };
    }
    branches.push(step);
  }
  return room > 0 ? { type: 'sendBack', branches: branches.slice(0, room), after: combination } : WAIT;
}

const AFTER_TRIES = `after it was sent back ${counted(MAX_TIMES_SENT_BACK, 'time')}`;

/** Undefined once the whole has passed. The base is the shortest prefix, so it is verified only if the search comes to it. */
function verify(
  { commits, commit: tip, step: after }: Gathered,
  { byNode, verifications, base }: State,
): Next | undefined {
  const tries = [VERIFY, VERIFY_PREFIX].flatMap((nodeId) => byNode.get(nodeId) ?? []);
  const undecided = tries.find((step) => verdictOf(step) === undefined);
  if (undecided) return { type: 'end', conclusion: conclusionOf({ name: 'verify' }, undecided) };

  // The whole counts as a gate that has passed, which a prefix must not.
  const latest = new Map(
    verifications
      .filter(({ nodeId, commit }) => commit !== tip || nodeId === VERIFY)
      .map((run) => [run.commit, run]),
  );
  const prefixes: { key?: string; commit: string }[] = [{ commit: base }, ...commits];
  const move = moveInBlame(prefixes, ({ commit }) => verdictOf(latest.get(commit)));
  if (move.type === 'passed') return undefined;
  const { key, commit } = move.prefix;
  if (move.type === 'verify') {
    if (commit === tip) {
      return { type: 'verify', nodeId: VERIFY, title: 'Verify the branches together', commit, after };
    }
    const title = key === undefined ? 'Verify without the branches' : `Verify up to ${key}`;
    return { type: 'verify', nodeId: VERIFY_PREFIX, title, commit, after };
  }

  const culprit = key === undefined ? undefined : byNode.get(key);
  if (culprit && culprit.visit <= MAX_TIMES_SENT_BACK) {
    return { type: 'sendBack', branches: [culprit], verificationId: latest.get(commit)?.id, after };
  }
  const cause = culprit
    ? `The branch ${culprit.nodeId} still fails the verification on top of those before it, ${AFTER_TRIES}`
    : 'The branches fail the verification, and so does the commit that they began on';
  return { type: 'end', conclusion: failedWith(failure('branches_failed', cause)) };
}

/** Work that makes the commands hang has failed too. An error says nothing about it. */
function verdictOf(run: Pick<Step, 'outcome'> | undefined): boolean | undefined {
  if (run?.outcome === 'succeeded') return true;
  return run?.outcome === 'failed' || run?.outcome === 'timeout' ? false : undefined;
}

function conclusionOfBlocked(order: Dependent[], ended: Step[]): Conclusion {
  const conclusion = conclusionOfFailed(ended, order.length);
  const failed = ended.filter((step) => !isSuccess(step)).map(({ nodeId }) => nodeId);
  const begun = new Set(ended.map(({ nodeId }) => nodeId));
  const blocked = [...blockedBy(order, failed).keys()].filter((key) => !begun.has(key));
  if (!conclusion.failure || blocked.length === 0) return conclusion;
  const message = `${conclusion.failure.message} Not run, for want of what they need: ${named(blocked)}.`;
  return { ...conclusion, failure: { ...conclusion.failure, message } };
}

function wasSentBack(step: Step | undefined): boolean {
  return step !== undefined && step.visit > 1;
}

/** By commits, since a replay's branches are copies of the runs that were combined. */
function isSameWork(before: Work[], now: Work[]): boolean {
  const nameOf = ({ key, from, to }: Work): string => `${key} ${from} ${to}`;
  return before.map(nameOf).join() === now.map(nameOf).join();
}

function named(names: string[]): string {
  return someOf(names.slice(0, MAX_NAMED), names.length);
}
