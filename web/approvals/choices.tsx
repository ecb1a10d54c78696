import { useMutation } from '@tanstack/react-query';
import clsx from 'clsx';
import { type ReactNode, useState } from 'react';
import { counted } from '../../domain/common/text';
import { describeApprovers, mayApprove, mayChoose } from '../../domain/policy/approvers';
import { nameOfChoice } from '../../domain/run/candidates';
import { isApproval } from '../../domain/workflow/trail';
import { api } from '../data/api';
import { useDrafts } from '../diff/use-drafts';
import { capitalize } from '../format';
import { Button } from '../ui/button';
import { Notice } from '../ui/notice';
import { useMe } from '../ui/use-may';
import { Outcome } from './outcome';
import type { Approval } from './use-approvals';

/** Stays in reach while a long diff scrolls by. The outcome takes the buttons' place, and what was typed stays. */
export function Choices({ approval }: { approval: Approval }): ReactNode {
  const { id, spec } = approval;
  const name = useMe()?.name ?? '';
  const isClosed = approval.finishedAt !== null;
  const isCandidate = (choice: string): boolean =>
    spec.candidates?.some(({ key }) => key === choice) ?? false;
  const [comment, setComment] = useState('');
  const { comments, clear } = useDrafts(approval);
  const { mutate, isPending, isSuccess, variables, error } = useMutation({
    mutationFn: (choice: string) =>
      api.call('POST /runs/:id/decision', id, {
        choice,
        comment: comment.trim() || null,
        ...(comments.length > 0 && { comments }),
      }),
    onSuccess: clear,
  });

  return (
    <footer className="sticky bottom-0 z-[2] rounded-b-lg border-t bg-surface p-3">
      {/* Over the card, so that nothing moves when it comes or goes. */}
      {error && (
        <div className="absolute inset-x-3 bottom-full mb-2 rounded-lg bg-surface">
          <Notice tone="failed">Your choice was not taken. {error.message}</Notice>
        </div>
      )}
      {!mayApprove(approval, name) && (
        <p className="mb-2 text-xs text-muted">
          You have started or steered this work. {describeApprovers(approval)}
        </p>
      )}
      {comments.length > 0 && !isClosed && (
        <p className="mb-2 text-xs text-muted">
          With your choice: {counted(comments.length, 'comment')} on lines
        </p>
      )}
      <div className="flex gap-2 max-md:flex-col md:items-end">
        <textarea
          rows={1}
          aria-label="Comment"
          placeholder="A comment, which the next agent reads"
          value={comment}
          readOnly={isClosed}
          data-unsaved={comment !== '' && !isClosed && !isSuccess}
          onChange={(event) => setComment(event.target.value)}
          className="field-sizing-content control max-h-40 resize-none py-[5px] read-only:bg-sunken read-only:placeholder:text-transparent md:min-w-64 md:flex-1"
        />
        <div className="relative md:min-w-72">
          <div className={clsx('flex flex-wrap justify-end gap-2', isClosed && 'invisible')}>
            {spec.choices
              .filter((choice) => mayChoose(approval, spec.choices, name, choice))
              .toSorted((a, b) => rank(a) - rank(b))
              .map((choice) => (
                <Button
                  key={choice}
                  tone={
                    isApproval(choice) || isCandidate(choice)
                      ? 'primary'
                      : choice === 'reject'
                        ? 'danger'
                        : 'plain'
                  }
                  busy={isPending && variables === choice}
                  disabled={isPending || isSuccess}
                  onClick={() => mutate(choice)}
                  className="max-md:h-11! max-md:flex-1"
                >
                  {isCandidate(choice) ? `Pick ${nameOfChoice(spec, choice)}` : capitalize(choice)}
                </Button>
              ))}
          </div>
          <p
            role="status"
            className={clsx(
              isClosed ? 'absolute inset-0 flex items-center gap-1.5 md:justify-end' : 'sr-only',
            )}
          >
            {isClosed && <Outcome approval={approval} comment={comment} hasDrafts={comments.length > 0} />}
          </p>
        </div>
      </div>
    </footer>
  );
}

/** Yes and no are in the same place on every card. */
function rank(choice: string): number {
  return isApproval(choice) ? 1 : choice === 'reject' ? -1 : 0;
}
