import { type Failure, failure, RunFault } from '../../domain/run/failure';
import { feedbackOf } from '../../domain/run/feedback';
import { Refusal } from '../../domain/common/refusal';
import { NO_CHANGES, type RunInput } from '../../domain/run/run';
import type { RunSpec } from '../../domain/run/spec';
import { failedWith } from '../../domain/run/status';
import type { Node } from '../../domain/workflow/definition';
import { Evaluator } from '../../domain/workflow/expression';
import { deadChoices } from '../../domain/workflow/look-ahead';
import { type NodeContext, type ResolvedNode, resolveNode } from '../../domain/workflow/node-spec';
import type { Entry } from '../../domain/workflow/routing';
import { endOfCondition } from '../../domain/workflow/step';
import type { StoredStep } from '../../store/children';
import type { Db } from '../../store/database';
import { loadProfiles } from '../../store/profiles';
import { loadRun } from '../../store/runs';
import { findChanges } from '../../store/work';
import { activateRun, endRun } from '../runs/lifecycle';
import { checkReferences } from '../tasks/save';
import { arrivalOf, type Clash } from './arrival';
import { createChild, type GroupRun, groupsAbove, nodesOf } from './create-child';
import { counterpartOf } from './reuse';
import { variablesIn } from './variables';

interface Settings {
  spec: RunSpec;
  input: RunInput;
  fault?: Failure | null;
}

/** Creates a run for each entry. One that cannot start fails at once, and is routed like any other. */
export async function enterNodes(
  tx: Db,
  group: GroupRun,
  steps: StoredStep[],
  entries: Entry[],
  clash?: Clash,
): Promise<void> {
  const lineage = [...(await groupsAbove(tx, group)), group];
  const evaluate = new Evaluator(await variablesIn(tx, lineage));
  const profiles = await loadProfiles(tx, group);

  for (const entry of entries) {
    const { node, visit, retry, after } = entry;
    const before = steps.find(({ nodeId }) => nodeId === node.name);
    const attempt = (before?.attempt ?? 0) + 1;
    const { commit, trail, repeats, assignment, ...arrival } = await arrivalOf(tx, group, entry, clash);
    if (entry.recheck) arrival.input.recheck = entry.recheck;

    const counterpart = await counterpartOf(tx, group, { nodeId: node.name, attempt, input: arrival.input });
    const isFirstReplayed = counterpart?.replayPath.length === 0;
    const prompt = isFirstReplayed ? group.spec.overrides?.prompt : undefined;
    const asked = lineage[0]?.input.revision;
    const revision = isFirstReplayed && asked?.resumes ? asked : undefined;
    if (revision) arrival.input.feedback = feedbackOf(revision);
    const { spec, input, fault }: Settings = repeats
      ? { ...repeats, fault: repeats.spec.type === 'unresolved' ? repeats.failure : null }
      : await resolve(tx, group, entry, arrival.input, { ...assignment, prompt, evaluate, profiles });

    const makesCommit = spec.type === 'workflow' || (spec.type === 'sandbox' && !spec.readOnly);
    const from = node.kind === 'human' || node.kind === 'end' ? (group.originCommit ?? commit) : commit;
    const child = await createChild(tx, group, {
      kind: node.kind,
      nodeId: node.name,
      attempt,
      visit,
      retry,
      spec: withoutDeadChoices(spec, lineage, steps, entry),
      input,
      trail,
      baseCommit: commit,
      taskId: before?.taskId,
      followUpOfRunId: repeats
        ? repeats.followUpOfRunId
        : (revision?.agentRunId ?? conversationToContinue(entry, spec, before)),
      follows: after.map(({ id }) => id),
      ...(!makesCommit && {
        commit,
        changes: (await findChanges(tx, group.projectId, { from, to: commit })) ?? NO_CHANGES,
      }),
      ...counterpart,
    });

    if (fault) await endRun(tx, child, failedWith(fault));
    else if (spec.type === 'if') {
      // Its answer is known by now, so a Temporal workflow of its own would only cost time.
      await activateRun(tx, child, 'running');
      await endRun(tx, child, endOfCondition(spec));
    }
  }
}

async function resolve(
  tx: Db,
  group: GroupRun,
  { node }: Entry,
  input: RunInput,
  { evaluate, ...context }: Omit<NodeContext, 'parent' | 'originCommit'>,
): Promise<Settings> {
  try {
    const { spec, inputs } =
      (await settingsOfDistantGate(tx, node, input)) ??
      resolveNode(node, {
        ...context,
        parent: group.spec,
        originCommit: group.originCommit ?? '',
        evaluate: 'item' in input ? evaluate.withItem(input.item) : evaluate,
      });
    if (spec.type === 'sandbox') await checkReferences(tx, group, group.projectId, spec);
    return { spec, input: { ...input, inputs } };
  } catch (error) {
    if (!(error instanceof RunFault || error instanceof Refusal)) throw error;
    const fault = error instanceof RunFault ? error.failure : failure('expression_error', error.message);
    return { spec: { type: 'unresolved', title: node.name }, input, fault };
  }
}

/** The expressions of a gate from another body mean nothing in this one, so it runs as it last passed. */
async function settingsOfDistantGate(
  tx: Db,
  node: Node,
  { recheck }: RunInput,
): Promise<ResolvedNode | undefined> {
  if (node.kind !== 'gate' || !recheck || node.name === recheck.path.at(-1)) return undefined;
  return { spec: (await loadRun(tx, recheck.ofRunId)).spec };
}

function withoutDeadChoices(
  spec: RunSpec,
  lineage: GroupRun[],
  steps: StoredStep[],
  { node, visit }: Entry,
): RunSpec {
  if (spec.type !== 'human' || node.kind !== 'human') return spec;
  const withheld = deadChoices(nodesOf(lineage), node, [...steps, { nodeId: node.name, visit }]);
  if (withheld.length === 0) return spec;
  const choices = spec.choices.filter((name) => !withheld.some(({ choice }) => choice === name));
  return { ...spec, choices, withheld };
}

/** An agent that a loop comes back to remembers its last visit. */
function conversationToContinue({ node, visit }: Entry, spec: RunSpec, before?: StoredStep): string | null {
  const remembers =
    node.kind === 'agent' &&
    !node.fresh &&
    spec.type === 'sandbox' &&
    spec.agent !== 'command' &&
    !spec.merge;
  return remembers && before && visit > 1 && before.failure?.code !== 'context_too_long' ? before.id : null;
}
