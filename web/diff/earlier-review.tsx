import type { ReactNode } from 'react';
import { counted } from '../../domain/common/text';
import type { EarlierReview } from '../../domain/review/earlier';
import { Markdown } from '../ui/markdown';

/** Its comments on lines stand in the diff below. */
export function EarlierReviewCard({
  review: { by, text, comments, answer },
}: {
  review: EarlierReview;
}): ReactNode {
  if (!text && comments.length === 0 && !answer) return null;
  return (
    <section aria-label="Earlier review" className="divide-y card *:space-y-1 *:px-3 *:py-2">
      <div>
        <p className="text-xs text-muted">
          The earlier review, by <strong className="font-semibold text-ink">{by}</strong>
          {comments.length > 0 && `, with ${counted(comments.length, 'comment')} below`}
        </p>
        {text && <Markdown>{text}</Markdown>}
      </div>
      {answer && (
        <div>
          <p className="text-xs text-muted">The agent's answer, in its own words</p>
          <div tabIndex={0} className="max-h-40 overflow-y-auto">
            <Markdown>{answer}</Markdown>
          </div>
        </div>
      )}
    </section>
  );
}
