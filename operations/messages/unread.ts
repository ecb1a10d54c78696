// What becomes of the messages that a run has not read when it ends. The caller holds the tree's lock.
import { counted } from '../../domain/common/text';
import type { StoredRun } from '../../domain/run/stored';
import type { Db } from '../../store/database';
import { appendOnce } from '../../store/events';
import { countMessages, passUnread } from '../../store/messages';

/** A new run takes those of the attempt that it takes over from, of its node's earlier runs, and the one that sent it back to work. */
export async function takeOverUnread(tx: Db, run: StoredRun): Promise<void> {
  const { id, spec, input, followUpOfRunId, rootRunId, parentRunId, nodeId, visit } = run;
  if (spec.type !== 'sandbox' || spec.agent === 'command' || run.reusedFromRunId) return;
  if (!parentRunId) {
    if (input.recovery && followUpOfRunId) await passUnread(tx, { id: followUpOfRunId }, id);
    return;
  }
  const sentBack = visit > 1 || input.sentBack ? [{ id: parentRunId }] : [];
  // Other branches may start beside the agent that is followed up.
  const followedUp = followUpOfRunId
    ? [{ id: rootRunId, input: { path: ['followUp', 'agentRunId'], equals: followUpOfRunId } }]
    : [];
  await passUnread(tx, { OR: [{ parentRunId, nodeId }, ...sentBack, ...followedUp] }, id);
}

export async function reportUnread(tx: Db, { id, kind, parentRunId }: StoredRun): Promise<void> {
  const count = kind === 'agent' ? await countMessages(tx, { runId: id, readAt: null }) : 0;
  if (count === 0) return;
  const them = count === 1 ? 'it' : 'them';
  const advice = parentRunId
    ? `The agent gets ${them} only if the workflow runs this node again.`
    : `Send ${them} again to follow the run up.`;
  const text = `The run ended with ${counted(count, 'message')} unread. ${advice}`;
  await appendOnce(tx, id, 'unread', [{ type: 'notice', text }]);
}
