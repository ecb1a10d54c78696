import { useMutation, useQuery } from '@tanstack/react-query';
import { MessageCircleQuestion } from 'lucide-react';
import { type ReactNode, useId, useState } from 'react';
import { useNavigate } from 'react-router';
import { counted } from '../../domain/common/text';
import { readsMessages } from '../../domain/run/listening';
import type { MessageInput } from '../../domain/run/message';
import type { Run } from '../../domain/run/run';
import { flatten } from '../../domain/run/tree';
import { api, hasStatus } from '../data/api';
import { queries } from '../data/queries';
import { useDrafts } from '../diff/use-drafts';
import { shortId } from '../format';
import { StepButtons } from '../next-steps/step-buttons';
import { FollowUpButton } from '../run/follow-up-button';
import { Notice } from '../ui/notice';
import { useMay } from '../ui/use-may';
import { Composer } from './composer';
import { effectOfMessage, listenersAmong } from './effect';
import { MessageList } from './message-list';
import { useMessages } from './queries';
import { QuestionBody } from './question';

/** The foot of a run's page: its agent's question, what has been said, and the field for saying more. */
export function MessageBox({ run }: { run: Run }): ReactNode {
  const { data: tree } = useQuery({ ...queries.tree(run), enabled: run.kind === 'workflow' });
  const runs = run.kind === 'workflow' && tree ? flatten(tree) : [run];
  return runs.some(readsMessages) && <Box run={run} listeners={listenersAmong(runs)} />;
}

function Box({ run, listeners }: { run: Run; listeners: Run[] }): ReactNode {
  const hintId = useId();
  const navigate = useNavigate();
  const mayWrite = useMay('member');
  const messages = useMessages(run);
  const drafts = useDrafts(run);
  const [text, setText] = useState('');
  // Kept from the first key on, so that another agent's question, or a later one, does not take what is typed.
  const [aim, setAim] = useState<{ runId?: string; questionId?: string }>({});

  const listener = listeners.find(({ id }) => id === aim.runId) ?? listeners[0];
  const question = listener?.question;
  const effect = mayWrite ? effectOfMessage(run, listener) : undefined;
  const { mutate, isPending, error } = useMutation({
    mutationFn: ({ to, ...input }: MessageInput & { to: string }) =>
      api.call('POST /runs/:id/messages', to, input),
    async onSuccess({ kind, runId }, sent) {
      // A choice leaves what was typed, which may have been meant as a remark on it.
      if (sent.comments) {
        drafts.clear();
        setText('');
      }
      setAim({});
      if (kind === 'follow_up') await navigate(`/runs/${runId}`);
    },
    // The refusal has told of the change, so a second try may go to whoever listens now.
    onError: (refusal) => hasStatus(refusal, 409) && setAim({}),
  });

  const { comments } = drafts;
  const type = (typed: string): void => {
    if (!text) setAim({ runId: listener?.id, questionId: question?.id });
    setText(typed);
  };
  const questionId = (text && aim.questionId) || question?.id;
  // An answer finds its agent from here, and comments are on the lines of this page's run.
  const send = (): void =>
    mutate({
      to: questionId || comments.length > 0 ? run.id : (listener?.id ?? run.id),
      text: text.trim(),
      questionId,
      comments,
    });
  const choose = (choice: string): void => mutate({ to: run.id, text: choice, questionId: question?.id });

  if (!effect && !question && messages.length === 0) return null;
  return (
    <section
      aria-label="Talk with the agent"
      className="sticky bottom-0 z-10 shrink-0 space-y-2 border-t bg-surface py-2.5 gutter"
    >
      <MessageList messages={messages} runId={run.id} />
      {listeners.length > 1 && (
        <select
          aria-label="Agent"
          value={listener?.id}
          onChange={({ target }) => setAim({ runId: target.value })}
          className="control md:w-auto"
        >
          {listeners.map((each) => (
            <option key={each.id} value={each.id}>
              {each.title} ({shortId(each.id)}){each.question && ' has a question'}
            </option>
          ))}
        </select>
      )}
      {question && (
        <div
          role="group"
          aria-label="Question"
          tabIndex={0}
          className="max-h-[38dvh] overflow-y-auto rounded-lg border border-waiting/25 bg-waiting/6 px-3 py-2"
        >
          <h2 className="mb-1 flex items-center gap-1.5 font-semibold">
            <MessageCircleQuestion size={15} className="shrink-0 text-waiting" />
            {listener.id === run.id ? 'The agent' : listener.title} has a question
          </h2>
          <QuestionBody question={question} onChoose={mayWrite && !isPending ? choose : undefined} />
        </div>
      )}
      {error && (
        <Notice tone="failed">
          It was not sent. {error.message}
          <StepButtons steps={hasStatus(error, 409) ? error.problem.nextSteps : []} />
        </Notice>
      )}
      {effect && (
        <>
          <Composer
            label="Message"
            placeholder={question ? 'Answer in your own words' : 'Write to the agent'}
            action={effect.action}
            describedBy={hintId}
            text={text}
            onChange={type}
            canSend={effect.isPossible && (text.trim() !== '' || comments.length > 0)}
            isSending={isPending}
            onSend={send}
          />
          <div className="flex flex-wrap items-center justify-between gap-x-2">
            <p id={hintId} className="text-xs text-muted">
              {effect.hint}
              {comments.length > 0 &&
                ` It takes along ${counted(comments.length, 'comment')} on the changes.`}
            </p>
            <FollowUpButton run={run} tone="quiet" label="With another budget" />
          </div>
        </>
      )}
    </section>
  );
}
