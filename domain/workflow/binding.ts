// Which `run` gates an end depends on, and what each has said of a commit. Worked out from a tree's runs.
import type { RunStatus } from '../run/status';
import { type GroupNode, hasBranches, VERIFY_PREFIX } from './definition';
import { childNamed, pathOf, scopeOf } from './lineage';
import type { Verdict } from './trail';

/** A failed recheck can lead back to an agent without a loop in the file, so no `maxVisits` would end it. */
export const MAX_FAILED_RECHECKS = 5;

/** A run of a `run` gate, or of a group. One that a replay reused has the facts and the id of its original. */
export interface GateOrGroup {
  id: string;
  parentRunId: string | null;
  nodeId: string;
  kind: 'gate' | 'workflow';
  status: RunStatus;
  commit: string;
  /** False on the starting commit. */
  onWork: boolean;
  /** A hash of a branch's item, or of a gate's name, script and settings. */
  hash: string | null;
  recheckOf: string | null;
}

/** A gate that has passed at some time, with its latest verdict. */
export interface Gate extends Verdict {
  path: string[];
  scope: string;
  /** Its latest run that passed, and that run's hash. */
  runId: string;
  hash: string | null;
  onWork: boolean;
  failedRechecks: Set<string>;
}

/** What an end asks of the work. */
export interface Demand {
  requires?: string[];
  scope: string;
}

/** The gates that the work has passed on its way into the last of `groupIds`. `runs` are in order, the root first. */
export function gatesPassed(root: GroupNode, runs: GateOrGroup[], groupIds: string[]): Gate[] {
  const children = new Map<string | null, GateOrGroup[]>(runs.map(({ id }) => [id, []]));
  for (const run of runs) children.get(run.parentRunId)?.push(run);
  const gates = new Map<string, Gate>();
  const keyOfRun = new Map<string, string>();

  const record = (run: GateOrGroup, lineage: GroupNode[], ownKey: string): void => {
    const { id: runId, nodeId: node, commit, onWork, hash, recheckOf } = run;
    const key = recheckOf ? keyOfRun.get(recheckOf) : ownKey;
    const passed = run.status === 'succeeded';
    if (key === undefined || !(passed || gates.has(key))) return;
    const gate = gates.get(key) ?? {
      ...{ node, path: [...pathOf(lineage), node], scope: scopeOf(lineage), runId, hash },
      failedRechecks: new Set<string>(),
    };
    if (recheckOf && !passed) gate.failedRechecks.add(commit);
    gates.set(key, { ...gate, commit, passed, onWork, ...(passed && { runId, hash }) });
    keyOfRun.set(runId, key);
  };

  const visit = (group: GateOrGroup, node: GroupNode, above: GroupNode[], key: string): void => {
    const lineage = [...above, node];
    for (const run of children.get(group.id) ?? []) {
      if (run.nodeId === VERIFY_PREFIX) continue;
      if (hasBranches(node) && !goesOn(run, group, node, groupIds)) continue;
      const inner = childNamed(node, run.nodeId);
      if (run.kind === 'gate') record(run, lineage, `${key}/${run.nodeId}`);
      else if (inner?.kind === 'workflow') {
        visit(run, inner, lineage, `${key}/${run.hash ?? ''}${run.nodeId}`);
      }
    }
  };

  if (runs[0]) visit(runs[0], root, [], '');
  return [...gates.values()];
}

/** The gates of a branch count only if its commit is part of what came after it. */
function goesOn(branch: GateOrGroup, fan: GateOrGroup, { pick }: GroupNode, groupIds: string[]): boolean {
  if (groupIds.includes(fan.id)) return groupIds.includes(branch.id);
  if (fan.status !== 'succeeded') return branch.commit === fan.commit;
  return (pick ?? 'merge') === 'merge' || (branch.status === 'succeeded' && branch.commit === fan.commit);
}

/**
 * The gates that bind every one of these ends. Of twins that run the same script with the same settings, as the
 * branches of `each` do, a verdict on the commit counts for all.
 */
export function bindingGates(gates: Gate[], demands: Demand[], commit: string): Gate[] {
  const binds = (gate: Gate, { requires, scope }: Demand): boolean =>
    requires ? gate.scope === scope && requires.includes(gate.node) : gate.onWork;
  const said = new Map(
    gates.filter((gate) => gate.commit === commit).map(({ hash, passed }) => [hash, passed]),
  );
  return gates
    .filter((gate) => demands.every((demand) => binds(gate, demand)))
    .map((gate) => {
      const passed = gate.commit === commit ? undefined : said.get(gate.hash);
      return passed === undefined ? gate : { ...gate, commit, passed };
    });
}

export function needsRecheck(gate: Gate, commit: string): boolean {
  return gate.commit !== commit && gate.failedRechecks.size < MAX_FAILED_RECHECKS;
}
