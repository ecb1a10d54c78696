import clsx from 'clsx';
import {
  Brain,
  Circle,
  FileDiff,
  Flag,
  Info,
  type LucideIcon,
  MessageCircleQuestion,
  MessageSquare,
  RotateCcw,
  TriangleAlert,
  User,
  Wrench,
} from 'lucide-react';
import type { ReactNode } from 'react';
import { plain } from '../../domain/channel/message';
import type { RunEvent } from '../../domain/run/event';
import { speakerOf } from '../../domain/run/listening';
import { nextStepsOfEvent } from '../../domain/run/next-steps';
import type { ShownStatus } from '../../domain/run/shown-status';
import { RunStatus } from '../../domain/run/status';
import { formatClock, formatMoment } from '../format';
import { StepButtons } from '../next-steps/step-buttons';
import { Markdown } from '../ui/markdown';
import { StatusIcon } from '../ui/status';
import { Ansi } from './ansi';
import type { FeedItem } from './feed';
import { ToolCall } from './tool-call';

const STYLES: Record<string, { icon?: LucideIcon; text?: string }> = {
  output: {},
  message: { icon: MessageSquare },
  question: { icon: MessageCircleQuestion },
  user_message: { icon: User },
  result: { icon: Flag },
  reasoning: { icon: Brain, text: 'text-muted italic' },
  tool_call: { icon: Wrench },
  file_change: { icon: FileDiff },
  changes: { icon: FileDiff },
  notice: { icon: Info, text: 'text-waiting' },
  retry: { icon: RotateCcw, text: 'text-waiting' },
  error: { icon: TriangleAlert, text: 'text-failed' },
};

type Props = FeedItem & { debug: boolean; open: boolean; onToggle: () => void };

export function EventRow({ debug, ...item }: Props): ReactNode {
  const { event } = item;
  const { icon: Icon, text } = STYLES[event.type] ?? { text: 'text-muted' };
  const status = ['status', 'node'].includes(event.type) && RunStatus.safeParse(event.data.status).data;
  return (
    <div
      data-event={event.type}
      className={clsx('flex gap-2.5 px-4 hover:bg-sunken @2xl:px-6', event.type !== 'output' && 'py-1')}
    >
      <time
        dateTime={event.at}
        title={formatMoment(event.at)}
        className="shrink-0 font-mono text-[11px] leading-5 text-muted select-none @max-md:hidden"
      >
        {formatClock(event.at)}
      </time>
      <span className={clsx('grid h-5 w-4 shrink-0 place-items-center', text ?? 'text-muted')}>
        {status ? (
          <StatusMark status={SHOWN_OUTCOMES.find((outcome) => outcome === event.data.outcome) ?? status} />
        ) : (
          Icon && <Icon size={14} />
        )}
      </span>
      <div className={clsx('min-w-0 flex-1 wrap-anywhere', text)}>
        {event.type === 'tool_call' ? <ToolCall {...item} /> : <Text event={event} />}
        {event.type === 'notice' && <StepButtons steps={nextStepsOfEvent(event)} />}
        {debug && event.type !== 'output' && (
          <div className="font-mono text-[11px] text-muted not-italic">
            #{event.seq} {event.type} {JSON.stringify(event.data)}
          </div>
        )}
      </div>
    </div>
  );
}

const SHOWN_OUTCOMES = ['unchanged', 'partial', 'expected'] as const;

/** An old line must not look as if it were still running. */
function StatusMark({ status }: { status: ShownStatus }): ReactNode {
  return status === 'running' ? (
    <Circle size={14} className="text-running" />
  ) : (
    <StatusIcon status={status} decorative />
  );
}

function Text({ event }: { event: RunEvent }): ReactNode {
  const { type, text } = event;
  if (type === 'question' || type === 'user_message') {
    return (
      <div className="rounded-md bg-selected px-2.5 py-1.5 whitespace-pre-wrap">
        <strong className="block font-semibold">{speakerOf(event)}</strong>
        {plain(text)}
      </div>
    );
  }
  if (['message', 'result', 'reasoning'].includes(type)) return <Markdown>{text}</Markdown>;
  return (
    <div
      className={clsx(
        'whitespace-pre-wrap',
        ['output', 'tool_result', 'debug'].includes(type) && 'font-mono text-xs leading-5',
      )}
    >
      <Ansi text={text} />
    </div>
  );
}
