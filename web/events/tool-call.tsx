import type { ReactNode } from 'react';
import { formatDuration } from '../format';
import { Chevron } from '../ui/chevron';
import { Code, CodeBox } from '../ui/code';
import { Ansi } from './ansi';
import type { FeedItem } from './feed';

export function ToolCall({
  event,
  result,
  open,
  onToggle,
}: FeedItem & { open: boolean; onToggle: () => void }): ReactNode {
  const [name = '', ...subject] = event.text.split(' ');
  return (
    <>
      <button
        type="button"
        aria-expanded={open}
        onClick={onToggle}
        className="-ml-1 flex w-full items-center gap-1.5 rounded text-left"
      >
        <Chevron open={open} />
        <span className="truncate">
          <span className="font-medium">{name}</span>{' '}
          <span className="ml-1 font-mono text-xs text-muted">{subject.join(' ')}</span>
        </span>
        {result?.data.isError === true && <span className="shrink-0 text-xs text-failed">failed</span>}
        {result && (
          <span className="ml-auto shrink-0 text-xs text-muted tabular-nums">
            {formatDuration(Date.parse(result.at) - Date.parse(event.at))}
          </span>
        )}
      </button>
      {open && (
        <div className="my-1.5 ml-4 space-y-1.5">
          <Code value={event.data.input ?? event.text} />
          {result && (
            <CodeBox>
              <Ansi text={result.text || '(no output)'} />
            </CodeBox>
          )}
        </div>
      )}
    </>
  );
}
