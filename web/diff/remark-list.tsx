import clsx from 'clsx';
import { FlaskConicalOff, Trash2 } from 'lucide-react';
import type { KeyboardEvent, ReactNode } from 'react';
import { describeLines, type ReviewComment } from '../../domain/review/comment';
import { Button } from '../ui/button';
import { Markdown } from '../ui/markdown';
import { Tag } from '../ui/tag';
import type { Remark } from './remarks';
import { isWritten, keyOf, useDrafts } from './use-drafts';
import { VisibleText } from './visible-text';

interface Props {
  remarks: Remark[] | undefined;
  /** The further they are from their lines, the more they say of them. */
  below: 'line' | 'file' | 'nothing';
  className?: string;
}

export function RemarkList({ remarks = [], below, className }: Props): ReactNode {
  if (remarks.length === 0) return null;
  return (
    <ul className={clsx('space-y-2 font-sans text-sm', className)}>
      {remarks.map((remark, index) => (
        <li key={remark.kind === 'draft' ? keyOf(remark.about) : index} className="max-w-3xl">
          <RemarkCard remark={remark} below={below} />
        </li>
      ))}
    </ul>
  );
}

function RemarkCard({ remark, below }: { remark: Remark; below: Props['below'] }): ReactNode {
  const place = (
    <>
      {below === 'nothing' && (
        <span className="font-mono">
          <VisibleText text={remark.about.path} />,{' '}
        </span>
      )}
      {describeLines(remark.about)}
    </>
  );
  if (remark.kind === 'draft') return <DraftCard runId={remark.runId} draft={remark.about} place={place} />;
  if (remark.kind === 'untested') {
    return (
      <p className="flex gap-1.5 text-xs font-medium wrap-anywhere text-waiting">
        <FlaskConicalOff size={14} className="shrink-0" />
        <span>Untested: the tests pass without the change at {place}</span>
      </p>
    );
  }
  return (
    <div className="space-y-1.5 card px-3 py-2">
      <p className="text-xs wrap-anywhere text-muted">
        <strong className="font-semibold text-ink">{remark.by}</strong> on {place}{' '}
        {remark.kind === 'earlier' && <Tag>earlier review</Tag>}
      </p>
      {below !== 'line' && (
        <pre className="border-l-2 border-edge pl-2 text-xs wrap-anywhere whitespace-pre-wrap text-muted">
          {remark.about.quote}
        </pre>
      )}
      <Markdown>{remark.about.body}</Markdown>
    </div>
  );
}

/** It is kept as it is typed, so there is nothing to save. */
function DraftCard({
  runId,
  draft,
  place,
}: {
  runId: string;
  draft: ReviewComment;
  place: ReactNode;
}): ReactNode {
  const { write, remove } = useDrafts({ id: runId });
  const backToLine = (from: HTMLElement): void =>
    [...(from.closest('tr')?.previousElementSibling?.querySelectorAll<HTMLElement>('[data-line]') ?? [])]
      .at(-1)
      ?.focus();
  const onKeyDown = (event: KeyboardEvent<HTMLElement>): void => {
    const isDone = event.key === 'Escape' || (event.key === 'Enter' && (event.ctrlKey || event.metaKey));
    if (!isDone || event.nativeEvent.isComposing) return;
    event.preventDefault();
    backToLine(event.currentTarget);
    if (!isWritten(draft)) remove(draft);
  };

  return (
    <div className="card px-2 pb-2">
      <div className="flex items-center gap-1.5 pl-1 text-xs text-muted">
        <Tag>Draft</Tag>
        <span className="mr-auto wrap-anywhere">on {place}</span>
        <Button
          tone="quiet"
          icon={Trash2}
          title="Delete the comment"
          onClick={({ currentTarget }) => {
            backToLine(currentTarget);
            remove(draft);
          }}
        />
      </div>
      <textarea
        rows={2}
        data-draft={keyOf(draft)}
        aria-label={`Comment on ${describeLines(draft)}`}
        placeholder="What should change here?"
        value={draft.body}
        onChange={(event) => write(draft, event.target.value)}
        onKeyDown={onKeyDown}
        className="block field-sizing-content control max-h-80 scroll-my-40 resize-none"
      />
    </div>
  );
}
