import { ArrowDownFromLine, ArrowUpFromLine, type LucideIcon, UnfoldVertical } from 'lucide-react';
import type { ReactNode } from 'react';
import { Decoration } from 'react-diff-view';
import { counted } from '../../domain/common/text';
import type { Gap, Shown } from './context';
import { VisibleText } from './visible-text';

const LINES_PER_STEP = 20;

interface Props {
  gap: Gap;
  onShow: (edge: keyof Shown, count: number) => void;
}

/** Stands for unchanged lines that are not shown. */
export function GapRow({ gap: { index, hidden, heading }, onShow }: Props): ReactNode {
  const isLong = hidden === undefined || hidden > LINES_PER_STEP;
  const button = (Icon: LucideIcon, title: string, edge: keyof Shown, count: number): ReactNode => (
    <button
      type="button"
      title={title}
      aria-label={title}
      onClick={() => onShow(edge, count)}
      className="grid h-6 w-7 shrink-0 place-items-center hover:bg-selected hover:text-accent max-md:size-9"
    >
      <Icon size={13} />
    </button>
  );
  return (
    <Decoration>
      <div className="flex items-center bg-sunken text-[11px] text-muted">
        {button(
          UnfoldVertical,
          hidden ? `Show ${counted(hidden, 'hidden line')}` : 'Show the rest of the file',
          'top',
          Infinity,
        )}
        {isLong && index > 0 && button(ArrowDownFromLine, 'Show more lines below', 'top', LINES_PER_STEP)}
        {isLong &&
          heading !== '' &&
          button(ArrowUpFromLine, 'Show more lines above', 'bottom', LINES_PER_STEP)}
        <span className="truncate px-2 font-mono">
          <VisibleText text={heading} />
        </span>
      </div>
    </Decoration>
  );
}
