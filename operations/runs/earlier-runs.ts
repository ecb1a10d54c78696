import type { Cloud } from '../../domain/agent/cloud';
import type { SandboxRun } from '../../domain/run/stored';
import { type Conversation, findConversation } from '../../store/conversations';
import { selectLastCloud } from '../../store/events';
import { loadRun } from '../../store/runs';
import type { Services } from '../services';

const MAX_EARLIER_RUNS = 20;

/** The runs that a run goes on from, latest first. */
export async function earlierRuns({ db }: Services, run: SandboxRun): Promise<SandboxRun[]> {
  const earlier: SandboxRun[] = [];
  for (let id = run.followUpOfRunId; id && earlier.length < MAX_EARLIER_RUNS;) {
    const before = await loadRun(db, id);
    if (before.type === 'sandbox' && !before.reusedFromRunId) earlier.push(before);
    id = before.reusedFromRunId ?? before.followUpOfRunId;
  }
  return earlier;
}

/** The run's own conversation, or that of the latest earlier run whose agent started, if this run's agent can read it. */
export async function conversationFor(
  { db, secretsKey }: Services,
  run: SandboxRun,
  earlier: SandboxRun[],
  cloud: Cloud | undefined,
): Promise<Conversation | undefined> {
  // A provider may refuse reasoning that was encrypted for another account. Storing a cloud credential changes the account.
  const answered = [run, ...earlier].find(({ usage }) => usage.calls > 0);
  if (answered && (await selectLastCloud(db, answered.id)) !== cloud) return undefined;
  if (run.turn > 1) return findConversation(db, secretsKey, run.id);
  for (const before of earlier) {
    const sameKey = (before.spec.profile?.credential ?? null) === (run.spec.profile?.credential ?? null);
    if (before.spec.agent !== run.spec.agent || !sameKey) return undefined;
    const conversation = await findConversation(db, secretsKey, before.id);
    if (conversation ?? before.usage.calls > 0) return conversation;
  }
  return undefined;
}
