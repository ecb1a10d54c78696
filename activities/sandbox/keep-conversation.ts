import { formatBytes } from '../../domain/common/text';
import { inTurn } from '../../domain/run/turn';
import { MAX_CONVERSATION_BYTES } from '../../domain/sandbox/limits';
import { CONVERSATION_FILE } from '../../images/layout';
import { deleteEarlierConversations, insertConversation } from '../../store/conversations';
import { appendOnce, readSandboxFacts } from '../../store/events';
import { download } from '../containers/archive';
import { type RunContext, sandboxOf } from '../context';

const TOO_LARGE = `The conversation is larger than ${formatBytes(MAX_CONVERSATION_BYTES)}, and was not kept. The agent would go on without it.`;

/** Keeps a stopped agent's conversation in Postgres, so that any worker can follow it up. */
export async function keepConversation(context: RunContext): Promise<void> {
  const { db, run, secretsKey } = context;
  const { sessionId } = await readSandboxFacts(db, run.id);
  if (!sessionId) return;

  const { container } = sandboxOf(context, run);
  const archive = await download(container, CONVERSATION_FILE, MAX_CONVERSATION_BYTES);
  if (archive === 'too_large') {
    await deleteEarlierConversations(db, run);
    await appendOnce(db, run.id, inTurn(run, 'conversation'), [{ type: 'notice', text: TOO_LARGE }]);
  } else if (archive !== 'missing') await insertConversation(db, secretsKey, run, { sessionId, archive });
}
