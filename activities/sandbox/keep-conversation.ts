import { formatBytes } from '../../domain/common/text';
import { MAX_CONVERSATION_BYTES } from '../../domain/sandbox/limits';
import { CONVERSATION_FILE } from '../../images/layout';
import { insertConversation } from '../../store/conversations';
import { appendOnce, readSandboxFacts } from '../../store/events';
import { download } from '../containers/archive';
import { type RunContext, sandboxOf } from '../context';

const TOO_LARGE = `The conversation is larger than ${formatBytes(MAX_CONVERSATION_BYTES)}, and was not kept. A follow-up starts afresh.`;

/** Keeps a stopped agent's conversation in Postgres, so that any worker can follow it up. */
export async function keepConversation(context: RunContext): Promise<void> {
  const { db, run, secretsKey } = context;
  const { sessionId } = await readSandboxFacts(db, run.id);
  if (!sessionId) return;

  const { container } = sandboxOf(context, run.id);
  const archive = await download(container, CONVERSATION_FILE, MAX_CONVERSATION_BYTES);
  if (archive === 'too_large') {
    await appendOnce(db, run.id, 'conversation', [{ type: 'notice', text: TOO_LARGE }]);
  } else if (archive !== 'missing') await insertConversation(db, secretsKey, run.id, { sessionId, archive });
}
