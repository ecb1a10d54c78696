import { Fragment, type ReactNode, useMemo, useState } from 'react';
import {
  Decoration,
  Diff,
  Hunk,
  type HunkData,
  markEdits,
  tokenize,
  type TokenNode,
  type ViewType,
} from 'react-diff-view';
import { Chevron } from '../ui/chevron';
import { Tag } from '../ui/tag';
import { ChangeCount } from './change-count';
import type { FileChange } from './patch';
import { VisibleText } from './visible-text';

/** Comparing words takes time that grows with the square of a file's changes. */
const MAX_MARKED_CHARACTERS = 20_000;

interface Props {
  file: FileChange;
  layout: ViewType;
  startsOpen: boolean;
}

export function FileDiff({ file: { path, notes, hunks, ...counts }, layout, startsOpen }: Props): ReactNode {
  const [open, setOpen] = useState(startsOpen);
  const hasText = hunks.length > 0;
  return (
    <div className="overflow-clip card">
      <button
        type="button"
        disabled={!hasText}
        aria-expanded={open && hasText}
        onClick={() => setOpen(!open)}
        className="flex w-full items-center gap-2 rounded-t-lg bg-sunken px-2.5 py-1.5 text-left text-xs leading-5"
      >
        {hasText && <Chevron open={open} />}
        <span className="mr-auto font-mono font-medium wrap-anywhere">
          <VisibleText text={path} />
        </span>
        {notes.map((note) => (
          <Tag key={note}>{note}</Tag>
        ))}
        {hasText && <ChangeCount {...counts} />}
      </button>
      {open && hasText && <Hunks hunks={hunks} layout={layout} />}
    </div>
  );
}

function Hunks({ hunks, layout }: { hunks: HunkData[]; layout: ViewType }): ReactNode {
  const tokens = useMemo(() => {
    const size = hunks
      .flatMap(({ changes }) => changes)
      .reduce((sum, { content }) => sum + content.length, 0);
    return tokenize(hunks, { enhancers: size > MAX_MARKED_CHARACTERS ? [] : [markEdits(hunks)] });
  }, [hunks]);

  return (
    <Diff
      viewType={layout}
      diffType="modify"
      hunks={hunks}
      tokens={tokens}
      renderToken={(token, _, index) => <Token key={index} token={token} />}
      className="border-t"
    >
      {() =>
        hunks.map((hunk) => (
          <Fragment key={hunk.content}>
            <Decoration>
              <div className="truncate bg-sunken px-3 py-0.5 font-mono text-[11px] text-muted">
                <VisibleText text={hunk.content} />
              </div>
            </Decoration>
            <Hunk hunk={hunk} />
          </Fragment>
        ))
      }
    </Diff>
  );
}

function Token({ token: { type, value, children } }: { token: TokenNode }): ReactNode {
  const content = children?.map((child, index) => <Token key={index} token={child} />) ?? (
    <VisibleText text={String(value ?? '')} />
  );
  return type === 'edit' ? <span className="diff-code-edit">{content}</span> : content;
}
