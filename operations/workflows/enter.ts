import { pick } from '../../domain/common/pick';
import { Refusal } from '../../domain/common/refusal';
import { failure, Failure, RunFault } from '../../domain/run/failure';
import { coversAllWork, NO_CHANGES, Run, RunInput } from '../../domain/run/run';
import { isModelWork, RunSpec } from '../../domain/run/spec';
import { failedWith } from '../../domain/run/status';
import type { GroupRun, StoredRun } from '../../domain/run/stored';
import type { Node } from '../../domain/workflow/definition';
import type { NodeContext, ResolvedNode } from '../../domain/workflow/node-settings';
import type { Entry } from '../../domain/workflow/routing';
import { loadGroupsAbove, type StoredStep } from '../../store/children';
import type { Db } from '../../store/database';
import { loadRun } from '../../store/runs';
import { findChanges } from '../../store/work';
import { endRun } from '../runs/lifecycle';
import { settleRun } from '../runs/settle';
import { resolveNode, typeOf } from '../runs/types';
import { checkReferences } from '../tasks/save';
import { createChild } from './create-child';
import { type Clash, type NodeStart, startOf } from './node-start';
import { counterpartOf } from './reuse';
import { holdsEarlierWork, requestIn, requestingGroup, resumptionOf } from './sent-back';
import { contextIn } from './variables';

interface Settings {
  spec: RunSpec;
  input: RunInput;
  fault?: Failure | null;
}

/** What the nodes that are entered together have in common. */
interface Body {
  group: GroupRun;
  /** The group that may have a request for an agent. */
  requesting: GroupRun;
  steps: StoredStep[];
  context: Omit<NodeContext, 'visits'>;
}

/**
 * Creates a run for each entry, and returns those that have not ended at once. One that cannot start fails, and is
 * routed like any other.
 */
export async function enterNodes(
  tx: Db,
  group: GroupRun,
  steps: StoredStep[],
  entries: Entry[],
  clash?: Clash,
): Promise<StoredRun[]> {
  const lineage = [...(await loadGroupsAbove(tx, group)), group];
  const requesting = requestingGroup(lineage) ?? group;
  const nodes = entries.map(({ node }) => node);
  const body = { group, requesting, steps, context: await contextIn(tx, lineage, group, nodes) };
  const open: StoredRun[] = [];
  for (const entry of entries) {
    const child = await enterNode(tx, body, entry, await startOf(tx, group, entry, clash));
    if (child) open.push(child);
  }
  return open;
}

async function enterNode(tx: Db, body: Body, entry: Entry, start: NodeStart): Promise<StoredRun | undefined> {
  const { group, requesting, steps } = body;
  const { node, visit, retry, after, recheck } = entry;
  const before = steps.find(({ nodeId }) => nodeId === node.name);
  const place = { nodeId: node.name, attempt: (before?.attempt ?? 0) + 1 };

  // A replay's new prompt, a follow-up's, and a review's request go to the node that the replay starts from.
  const counterpart = await counterpartOf(tx, group, { ...place, input: start.input });
  const startsReplay = counterpart?.replayPath.length === 0;
  const request = startsReplay ? requestIn(requesting.input) : undefined;
  const prompt = startsReplay ? (group.spec.overrides?.prompt ?? request?.prompt) : undefined;
  const hasEarlierWork =
    node.kind === 'agent' && (startsReplay || visit === 1) && holdsEarlierWork(requesting);
  const given = {
    ...start.input,
    ...(recheck && { recheck }),
    ...(request && pick(request, 'feedback', 'sentBack')),
    ...(hasEarlierWork && { hasEarlierWork }),
  };

  const { spec, input, fault } = start.repeats
    ? settingsOfRetry(start.repeats, given)
    : await resolve(tx, body, entry, given, { ...pick(start, 'merge', 'candidates'), prompt });
  const resumed = request ?? (node.kind === 'agent' ? input.sentBack : undefined);
  const conversation = resumed?.agentRunId ?? conversationToContinue(entry, spec, before);
  const baseCommit = request?.branchCommit ?? start.baseCommit;
  const type = typeOf(spec);
  const child = await createChild(tx, group, {
    ...place,
    ...counterpart,
    ...(!type.makesCommit?.(spec) && (await workAsGiven(tx, group, node, baseCommit))),
    trail: start.trail,
    baseCommit,
    kind: node.kind,
    visit,
    retry,
    spec,
    input,
    taskId: before?.taskId,
    follows: after.map(({ id }) => id),
    followUpOfRunId: start.repeats ? start.followUpOfRunId : conversation,
    ...(await resumptionOf(tx, group, spec, input)),
  });

  if (!fault && !type.settlesOnEntry) return child;
  await (fault ? endRun(tx, child, failedWith(fault)) : settleRun(tx, child));
  return undefined;
}

function settingsOfRetry({ type, spec, failure }: StoredRun, input: RunInput): Settings {
  return { spec, input, fault: type === 'unresolved' ? failure : null };
}

async function resolve(
  tx: Db,
  { group, steps, context }: Body,
  { node, visit }: Entry,
  input: RunInput,
  own: Pick<NodeContext, 'merge' | 'candidates' | 'prompt'>,
): Promise<Settings> {
  try {
    const evaluate = 'item' in input ? context.evaluate.withItem(input.item) : context.evaluate;
    const visits = [...steps, { nodeId: node.name, visit }];
    const { spec, inputs } =
      (await settingsOfDistantGate(tx, node, input)) ??
      resolveNode(node, { ...context, ...own, evaluate, visits });
    if (spec.type === 'sandbox') await checkReferences(tx, group, group.projectId, spec);
    if (spec.type === 'proof') await checkReferences(tx, group, group.projectId, spec.sandbox);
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

async function workAsGiven(
  db: Db,
  group: GroupRun,
  { kind }: Node,
  commit: string,
): Promise<Pick<Run, 'commit' | 'changes'>> {
  const from = coversAllWork(kind) ? group.originCommit : commit;
  return { commit, changes: (await findChanges(db, group.projectId, { from, to: commit })) ?? NO_CHANGES };
}

/** An agent that a loop comes back to remembers its last visit. */
function conversationToContinue({ node, visit }: Entry, spec: RunSpec, before?: StoredStep): string | null {
  const remembers = node.kind === 'agent' && !node.fresh && isModelWork(spec);
  return remembers && before && visit > 1 && before.failure?.code !== 'context_too_long' ? before.id : null;
}
