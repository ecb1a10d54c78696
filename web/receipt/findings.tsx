import clsx from 'clsx';
import { CircleCheck, CircleHelp, CircleX, Info, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Line } from '../../domain/receipt/wording';

const LEVELS = {
  failed: { icon: CircleX, label: 'Failed', colour: 'text-failed', tint: 'bg-failed/6' },
  warning: { icon: TriangleAlert, label: 'Warning', colour: 'text-waiting', tint: 'bg-waiting/6' },
  unknown: { icon: CircleHelp, label: 'Not known', colour: 'text-muted', tint: '' },
  note: { icon: Info, label: 'Note', colour: 'text-muted', tint: '' },
  good: { icon: CircleCheck, label: 'Good', colour: 'text-succeeded', tint: '' },
};

const MAX_NAMED = 5;

export function Findings({ lines }: { lines: Line[] }): ReactNode {
  if (lines.length === 0) return null;
  return (
    <ul aria-label="Findings" className="divide-y overflow-hidden rounded-lg border">
      {lines.map(({ level, text, detail, names }, index) => {
        const { icon: Icon, label, colour, tint } = LEVELS[level];
        return (
          <li key={index} className={clsx('flex gap-2.5 px-3 py-2', tint)}>
            <Icon size={15} role="img" aria-label={label} className={clsx('mt-0.5 shrink-0', colour)} />
            <div className="flex min-w-0 flex-wrap items-baseline gap-x-2 gap-y-1 wrap-anywhere">
              <span className={clsx(tint ? 'font-semibold' : 'font-medium')}>{text}</span>
              <Names names={names} />
              {detail && <span className="basis-full text-xs text-muted">{detail}</span>}
            </div>
          </li>
        );
      })}
    </ul>
  );
}

function Names({ names }: { names: string[] }): ReactNode {
  const show = (some: string[]): ReactNode =>
    some.map((name, index) => (
      <code key={index} className="rounded bg-hover px-1 font-mono text-xs">
        {name}
      </code>
    ));
  const more = names.slice(MAX_NAMED);
  return (
    <>
      {show(names.slice(0, MAX_NAMED))}
      {more.length > 0 && (
        <details className="open:basis-full">
          <summary className="cursor-pointer text-xs text-muted">{more.length} more</summary>
          <div className="mt-1 flex flex-wrap gap-x-2 gap-y-1">{show(more)}</div>
        </details>
      )}
    </>
  );
}
