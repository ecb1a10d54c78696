import { memo, type ReactNode, useState } from 'react';
import type { Place } from '../../domain/review/comment';
import { Chevron } from '../ui/chevron';
import { Tag } from '../ui/tag';
import { ChangeCount } from './change-count';
import { FileLines } from './file-lines';
import { whyFolded } from './generated';
import { ImageDiff, isImage } from './image-diff';
import type { FileChange } from './patch';
import { RemarkList } from './remark-list';
import type { Remark } from './remarks';
import type { ShownDiff } from './shown-diff';
import { VisibleText } from './visible-text';

const NONE: Remark[] = [];

interface Props {
  id: string;
  diff: ShownDiff;
  file: FileChange;
  remarks: Remark[] | undefined;
  startsOpen: boolean;
  isViewed: boolean;
  onViewed: (file: FileChange, isViewed: boolean) => void;
  onComment: ((place: Place) => void) | undefined;
}

export const FileDiff = memo(function FileDiff(props: Props): ReactNode {
  const { id, diff, file, remarks = NONE, startsOpen, isViewed, onViewed, onComment } = props;
  const { path, paths, notes, hunks, additions, deletions } = file;
  const [isUnfolded, setUnfolded] = useState((startsOpen || remarks.length > 0) && !isViewed);
  const hasText = hunks.length > 0;
  const hasContent = hasText || isImage(file);
  const isOpen = isUnfolded && hasContent;
  const tags = [
    ...notes,
    whyFolded(file, diff.generated),
    remarks.some(({ kind }) => kind === 'untested') && 'untested',
  ];

  return (
    <div id={id} className="@container scroll-mt-20 overflow-clip card">
      <div className="z-[1] flex items-center bg-sunken text-xs leading-5 md:sticky md:-top-4 md:in-[article]:top-11">
        <button
          type="button"
          disabled={!hasContent}
          aria-expanded={isOpen}
          onClick={() => setUnfolded(!isOpen)}
          className="flex min-w-0 flex-1 items-center gap-2 rounded-tl-lg px-2.5 py-1.5 text-left max-md:py-2"
        >
          {hasContent && <Chevron open={isOpen} />}
          <span className="flex min-w-0 flex-1 flex-wrap items-center gap-x-2 gap-y-1">
            <span className="mr-auto font-mono font-medium wrap-anywhere">
              <VisibleText text={paths.old && paths.old !== path ? `${paths.old} → ${path}` : path} />
            </span>
            {tags.map((tag) => tag && <Tag key={tag}>{tag}</Tag>)}
            {hasText && <ChangeCount additions={additions} deletions={deletions} />}
          </span>
        </button>
        <label className="flex cursor-pointer items-center gap-1.5 self-stretch pr-2.5 pl-1 text-muted">
          <input
            type="checkbox"
            aria-label={`Viewed ${path}`}
            checked={isViewed}
            onChange={({ target }) => {
              onViewed(file, target.checked);
              setUnfolded(!target.checked);
              // Folding a long file from its middle would leave the reader among later files.
              requestAnimationFrame(() => document.getElementById(id)?.scrollIntoView({ block: 'nearest' }));
            }}
            className="size-3.5 accent-primary max-md:size-4.5"
          />
          Viewed
        </label>
      </div>
      {isOpen && isImage(file) && <ImageDiff diff={diff} file={file} />}
      {isOpen && hasText ? (
        <FileLines diff={diff} file={file} remarks={remarks} onComment={onComment} />
      ) : (
        <RemarkList remarks={remarks} below="file" className="border-t p-2" />
      )}
    </div>
  );
});
