import type { ReactNode } from 'react';
import { plain } from '../../domain/channel/message';
import type { Question } from '../../domain/run/message';
import { describeDeadline } from '../../domain/run/question-wording';
import { formatMoment } from '../format';
import { Button } from '../ui/button';

interface Props {
  question: Question;
  /** Without it, the choices are only shown. */
  onChoose?: (choice: string) => void;
}

/** The agent's words are plain text, so that nothing in them can pass for a part of the page. */
export function QuestionBody({ question, onChoose }: Props): ReactNode {
  const { text, choices, default: fallback, deadline } = question;
  const offered = new Set(fallback === null ? choices : [...choices, fallback]);
  return (
    <div className="space-y-2">
      <p className="wrap-anywhere whitespace-pre-wrap">{plain(text)}</p>
      <div className="flex flex-wrap gap-2 empty:hidden">
        {[...offered].map((choice) => (
          <Button
            key={choice}
            busy={false}
            disabled={!onChoose}
            onClick={() => onChoose?.(choice)}
            className="h-auto! max-w-full min-h-8 py-1 text-left wrap-anywhere whitespace-normal! max-md:min-h-11"
          >
            {plain(choice)}
            {choice === fallback && <span className="shrink-0 font-normal text-muted"> (default)</span>}
          </Button>
        ))}
      </div>
      <p className="text-xs text-muted">{describeDeadline(question, formatMoment(deadline))}</p>
    </div>
  );
}
