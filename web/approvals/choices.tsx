import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { isApproval } from '../../domain/workflow/trail';
import { post } from '../data/http';
import { capitalize } from '../format';
import { Button } from '../ui/button';
import { Notice } from '../ui/notice';
import type { Approval } from './use-approvals';

interface Props {
  approval: Approval;
  /** The names of the choices that pick a branch. */
  candidates: Map<string, string>;
}

/** Stays in reach while a long diff scrolls by. */
export function Choices({ approval: { id, spec }, candidates }: Props): ReactNode {
  const [comment, setComment] = useState('');
  const { mutate, isPending, isSuccess, variables, error } = useMutation({
    mutationFn: (choice: string) => post(`/runs/${id}/decision`, { choice, comment: comment.trim() || null }),
  });

  return (
    <footer className="sticky bottom-0 space-y-2 rounded-b-lg border-t bg-surface p-3">
      {error && <Notice tone="failed">{error.message}</Notice>}
      <div className="flex gap-2 max-md:flex-col md:items-end">
        <textarea
          rows={1}
          aria-label="Comment"
          placeholder="A comment, which the next agent reads"
          value={comment}
          onChange={(event) => setComment(event.target.value)}
          className="field-sizing-content control max-h-40 resize-none py-[5px] md:min-w-64 md:flex-1"
        />
        <div className="flex flex-wrap gap-2">
          {spec.choices
            .toSorted((a, b) => rank(a) - rank(b))
            .map((choice) => (
              <Button
                key={choice}
                tone={
                  isApproval(choice) || candidates.has(choice)
                    ? 'primary'
                    : choice === 'reject'
                      ? 'danger'
                      : 'plain'
                }
                busy={isPending && variables === choice}
                disabled={isPending || isSuccess}
                // The second click of a double click may land on the next card, which has moved up.
                onClick={({ detail }) => detail < 2 && mutate(choice)}
                className="max-md:h-11! max-md:flex-1"
              >
                {candidates.has(choice) ? `Pick ${candidates.get(choice) ?? choice}` : capitalize(choice)}
              </Button>
            ))}
        </div>
      </div>
    </footer>
  );
}

/** Yes and no are in the same place on every card. */
function rank(choice: string): number {
  return isApproval(choice) ? 1 : choice === 'reject' ? -1 : 0;
}
