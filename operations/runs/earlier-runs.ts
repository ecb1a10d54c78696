import type { SandboxSpec } from '../../domain/run/spec';
import { type Conversation, findConversation } from '../../store/conversations';
import { loadRun, type StoredRun } from '../../store/runs';
import type { Services } from '../services';

type AgentRun = StoredRun<SandboxSpec>;

const MAX_EARLIER_RUNS = 20;

/** The runs that a run goes on from, latest first. */
export async function earlierRuns({ db }: Services, run: AgentRun): Promise<AgentRun[]> {
  const earlier: AgentRun[] = [];
  for (let id = run.followUpOfRunId; id && earlier.length < MAX_EARLIER_RUNS;) {
    const { spec, ...before } = await loadRun(db, id);
    if (spec.type === 'sandbox' && !before.reusedFromRunId) earlier.push({ ...before, spec });
    id = before.reusedFromRunId ?? before.followUpOfRunId;
  }
  return earlier;
}

/** That of the latest earlier run that got as far as its agent, if this run's agent can read it. */
export async function conversationFor(
  { db, secretsKey }: Services,
  run: AgentRun,
  earlier: AgentRun[],
): Promise<Conversation | undefined> {
  for (const before of earlier) {
    // A provider may refuse reasoning that it encrypted for another account.
    const sameKey = (before.spec.profile?.credential ?? null) === (run.spec.profile?.credential ?? null);
    if (before.spec.agent !== run.spec.agent || !sameKey) return undefined;
    const conversation = await findConversation(db, secretsKey, before.id);
    if (conversation ?? before.usage.calls > 0) return conversation;
  }
  return undefined;
}
