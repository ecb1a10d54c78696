import { useMutation, useQuery } from '@tanstack/react-query';
import { MessageCircleQuestion } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link } from 'react-router';
import { plain } from '../../domain/channel/message';
import type { Asking } from '../../domain/run/listening';
import type { Message } from '../../domain/run/message';
import { api } from '../data/api';
import { queries } from '../data/queries';
import { useProjects } from '../data/use-projects';
import { shortId } from '../format';
import { Notice } from '../ui/notice';
import { Ago } from '../ui/time';
import { Composer } from './composer';
import { useMessages } from './queries';
import { QuestionBody } from './question';

/** A question on the Approvals page. It stays once it is closed, and says how. */
export function QuestionCard({ run, isOpen }: { run: Asking; isOpen: boolean }): ReactNode {
  const { id, rootRunId, question } = run;
  const root = useQuery(queries.run(rootRunId)).data;
  const { nameOf } = useProjects();
  const answer = useMessages(run).find(({ questionId }) => questionId === question.id);
  const [text, setText] = useState('');
  const { mutate, isPending, isSuccess, error } = useMutation({
    mutationFn: (words: string) =>
      api.call('POST /runs/:id/messages', id, { text: words, questionId: question.id }),
    onSuccess: (_sent, words) => words === text.trim() && setText(''),
  });
  const takesAnswer = isOpen && !isSuccess;

  return (
    <article aria-labelledby={question.id} className="card shadow-xs">
      <header className="flex flex-wrap items-center gap-x-4 border-b px-4 py-3">
        <h2 id={question.id} className="mr-auto flex min-w-0 items-center gap-2 text-[15px] font-semibold">
          <MessageCircleQuestion size={15} className="shrink-0 text-waiting" />
          <Link to={`/runs/${id}`} className="line-clamp-3 wrap-anywhere hover:underline">
            {root?.title ?? run.title}{' '}
            {run.parentRunId && <span className="font-normal text-muted">/ {run.title}</span>}
          </Link>
        </h2>
        <p className="text-xs text-muted">
          {nameOf(run.projectId)} · run {shortId(rootRunId)} · the agent asked <Ago at={question.askedAt} />
        </p>
      </header>
      <div className="space-y-3 p-4">
        <QuestionBody question={question} onChoose={takesAnswer && !isPending ? mutate : undefined} />
        {error && <Notice tone="failed">Your answer was not taken. {error.message}</Notice>}
      </div>
      <footer className="flex flex-col gap-2 border-t p-3">
        {(takesAnswer || text) && (
          <Composer
            label="Answer"
            placeholder="Answer in your own words"
            action="Answer"
            text={text}
            onChange={setText}
            canSend={takesAnswer && text.trim() !== ''}
            isSending={isPending}
            onSend={() => mutate(text.trim())}
          />
        )}
        <p
          role="status"
          className={takesAnswer ? 'sr-only' : 'truncate leading-8 font-semibold max-md:leading-10'}
        >
          {!takesAnswer && describeOutcome(answer)}
        </p>
      </footer>
    </article>
  );
}

function describeOutcome(answer?: Message): string {
  if (!answer) return 'The question is closed';
  const who = answer.kind === 'default' ? 'The default was taken' : `${answer.author} answered`;
  return `${who}: ${plain(answer.text)}`;
}
