// The messages that go into an agent's prompt.
import { fenced, KB, paragraphs, shorten } from '../../domain/common/text';
import { beginsInMerge } from '../../domain/run/merging';
import { describeMessage, type Message, wordsOf } from '../../domain/run/message';
import type { SandboxRun } from '../../domain/run/stored';
import type { Db } from '../../store/database';
import { loadMessages, selectUnread } from '../../store/messages';

const MAX_RETOLD = 50;
const MAX_RETOLD_LENGTH = 16 * KB;

const NEW_SANDBOX =
  'You are now in a new sandbox. Your changes are in the checkout, but not your stashes, other branches or changes inside submodules. Ignored files are as the setup leaves them, and the programs that you started have ended.';
const MERGE_MAY_RESTART =
  'Conflicts that you left open have their markers, even if `git status` no longer lists them. If you had left one without markers untouched, the merge has begun again.';
const CHANGES_DISCARDED = 'You are now in a new sandbox, without any changes that you made to the files.';

export interface PromptMessages {
  /** Those that the agent has yet to read. */
  ids: string[];
  /** Completes the briefing, for a conversation that is continued or for one that begins afresh. */
  promptWith: (briefing: string, conversation: { resume: boolean }) => string;
}

/** `earlier` are the runs that this one goes on from. */
export async function messagesForPrompt(
  db: Db,
  run: SandboxRun,
  earlier: SandboxRun[],
): Promise<PromptMessages> {
  const { spec, turn, parentRunId, nodeId, visit, retry } = run;
  const unread = await selectUnread(db, run.id);
  const conversationIds = [run, ...earlier].map(({ id }) => id);
  // A retry starts over, but what people told the failed try still holds.
  const failedTries = retry > 0 ? [{ parentRunId, nodeId, visit, retry: { lt: retry } }] : [];
  const read = await loadMessages(db, {
    readAt: { not: null },
    kind: { not: 'follow_up' },
    run: { OR: [{ id: { in: conversationIds } }, ...failedTries] },
  });
  const news = unread.filter((message) => !isInBriefing(run, message)).map(describeMessage);

  const goOn = `Go on with your task.${spec.outputSchema ? ' Your last message must still be only the JSON value.' : ''}`;
  const promptWith: PromptMessages['promptWith'] = (briefing, { resume }) => {
    if (resume && turn > 1) return paragraphs(describeSandbox(run), ...news, goOn);
    // A call that the provider refused may be missing from the conversation.
    const remembers = resume && !run.input.recovery;
    const forgotten = read.filter(({ runId }) => !remembers || !conversationIds.includes(runId));
    return paragraphs(
      briefing,
      turn > 1 && `You began this earlier. ${describeSandbox(run)}`,
      retell(forgotten),
      ...news,
    );
  };
  return { ids: unread.map(({ id }) => id), promptWith };
}

/** A follow-up is the prompt, and a message that sent the work back is the approval's comment. */
function isInBriefing({ spec, turn, input: { feedback } }: SandboxRun, message: Message): boolean {
  const words = wordsOf(message);
  if (message.kind === 'follow_up') return spec.prompt.includes(words);
  return (
    turn === 1 && words === wordsOf({ text: feedback?.comment ?? '', comments: feedback?.comments ?? [] })
  );
}

function describeSandbox(run: SandboxRun): string {
  if (run.spec.readOnly) return CHANGES_DISCARDED;
  return beginsInMerge(run) ? `${NEW_SANDBOX} ${MERGE_MAY_RESTART}` : NEW_SANDBOX;
}

function retell(messages: Message[]): string | undefined {
  const told = messages
    .slice(-MAX_RETOLD)
    .map((message) => fenced(shorten(describeMessage(message), MAX_RETOLD_LENGTH)));
  return told.length > 0
    ? ['This was said during the earlier work, and still holds:', ...told].join('\n')
    : undefined;
}
