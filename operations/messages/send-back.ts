// A message to an agent whose work waits for an approval sends that work back. The caller holds the tree's lock.
import { isApprover } from '../../domain/people/people';
import { readsMessages } from '../../domain/run/listening';
import type { Message, MessageDraft } from '../../domain/run/message';
import { SUCCEEDED } from '../../domain/run/status';
import { asGroup, type StoredRun } from '../../domain/run/stored';
import { childNamed } from '../../domain/workflow/lineage';
import { waysBack } from '../../domain/workflow/look-ahead';
import { deadlineOf } from '../../domain/workflow/step';
import { loadNodes, selectSteps } from '../../store/children';
import type { Db } from '../../store/database';
import { insertMessage } from '../../store/messages';
import { loadRun } from '../../store/runs';
import { endAndWake } from '../runs/lifecycle';

export interface WayBack {
  approval: StoredRun;
  /** The group that holds the approval and the agent. */
  group: StoredRun;
  choice: string;
}

/** `open` are the unfinished runs in which the approval is looked for. Undefined unless just one agent can be meant. */
export async function findWayBack(
  tx: Db,
  addressed: StoredRun,
  open: StoredRun[],
  author: string,
): Promise<WayBack | undefined> {
  const found: (WayBack & { agentId: string })[] = [];
  for (const approval of open) {
    if (approval.type !== 'human' || !approval.parentRunId || !mayDecide(approval, author)) continue;
    const group = asGroup(await loadRun(tx, approval.parentRunId));
    const human = childNamed(group.spec.node, approval.nodeId);
    if (human?.kind !== 'human') continue;
    for (const { choice, step } of waysBack(group.spec.node, human, await selectSteps(tx, group.id))) {
      const [agent] = await loadNodes(tx, [step]);
      const isMeant =
        addressed.kind === 'workflow' ||
        (addressed.parentRunId === group.id && addressed.nodeId === step.nodeId);
      if (agent && readsMessages(agent) && isMeant) {
        found.push({ approval, group, choice, agentId: agent.id });
      }
    }
  }
  return new Set(found.map(({ agentId }) => agentId)).size === 1 ? found[0] : undefined;
}

function mayDecide(approval: StoredRun<'human'>, author: string): boolean {
  return isApprover(approval.spec, author) && Date.now() < (deadlineOf(approval)?.getTime() ?? Infinity);
}

/** The message stays with the group until the agent's next visit takes it over. */
export async function sendBack(
  tx: Db,
  { approval, group, choice }: WayBack,
  draft: MessageDraft,
): Promise<Message> {
  const { author, text, comments } = draft;
  const message = await insertMessage(tx, group, { ...draft, kind: 'message' });
  await endAndWake(tx, approval, {
    ...SUCCEEDED,
    outcome: choice,
    decidedBy: author,
    comment: text || null,
    output: comments.length > 0 ? { comments } : undefined,
  });
  return message;
}
