import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import type { Work } from '../../domain/today/today';
import { api } from '../data/api';
import { Composer } from '../talk/composer';
import { QuestionBody } from '../talk/question';
import { Notice } from '../ui/notice';
import { useMay } from '../ui/use-may';

export function Answer({ question }: { question: NonNullable<Work['question']> }): ReactNode {
  const [text, setText] = useState('');
  const { mutate, isPending, isSuccess, error } = useMutation({
    mutationFn: (words: string) =>
      api.call('POST /runs/:id/messages', question.runId, { text: words, questionId: question.id }),
    onSuccess: () => setText(''),
  });
  const mayAnswer = useMay('member');
  const isSending = isPending || isSuccess;
  return (
    <div className="space-y-2 pt-1.5">
      <QuestionBody question={question} onChoose={mayAnswer && !isSending ? mutate : undefined} />
      {error && <Notice tone="failed">Your answer was not taken. {error.message}</Notice>}
      {mayAnswer && (
        <Composer
          label="Answer"
          placeholder="In your own words"
          action="Answer"
          text={text}
          onChange={setText}
          canSend={text.trim() !== ''}
          isSending={isSending}
          onSend={() => mutate(text.trim())}
        />
      )}
    </div>
  );
}
