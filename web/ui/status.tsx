import clsx from 'clsx';
import {
  Circle,
  CircleAlert,
  CircleCheck,
  CircleDashed,
  CircleMinus,
  CirclePause,
  CircleSlash,
  CircleX,
  LoaderCircle,
} from 'lucide-react';
import type { ReactNode } from 'react';
import type { ShownStatus } from '../../domain/run/shown-status';
import { capitalize } from '../format';

const STYLES = {
  'never run': { icon: Circle, text: 'text-muted', tint: 'bg-hover' },
  queued: { icon: CircleDashed, text: 'text-muted', tint: 'bg-hover' },
  running: { icon: LoaderCircle, text: 'text-running', tint: 'bg-running/10' },
  waiting: { icon: CirclePause, text: 'text-waiting', tint: 'bg-waiting/10' },
  succeeded: { icon: CircleCheck, text: 'text-succeeded', tint: 'bg-succeeded/10' },
  partial: { icon: CircleAlert, text: 'text-waiting', tint: 'bg-waiting/10' },
  unchanged: { icon: CircleMinus, text: 'text-muted', tint: 'bg-hover' },
  failed: { icon: CircleX, text: 'text-failed', tint: 'bg-failed/10' },
  expected: { icon: CircleX, text: 'text-muted', tint: 'bg-hover' },
  cancelled: { icon: CircleSlash, text: 'text-muted', tint: 'bg-hover' },
};

function labelOf(name: keyof typeof STYLES): string {
  if (name === 'expected') return 'Failed, as it should';
  if (name === 'partial') return 'Partly done';
  return name === 'unchanged' ? 'Changed nothing' : capitalize(name);
}

export function StatusIcon({
  status,
  decorative,
}: {
  status: ShownStatus | null;
  decorative?: boolean;
}): ReactNode {
  const name = status ?? 'never run';
  const { icon: Icon, text } = STYLES[name];
  return (
    <Icon
      size={15}
      {...(!decorative && { role: 'img', 'aria-label': labelOf(name) })}
      className={clsx('shrink-0', text, status === 'running' && 'motion-safe:animate-spin')}
    />
  );
}

export function StatusBadge({ status }: { status: ShownStatus | null }): ReactNode {
  const name = status ?? 'never run';
  const { text, tint } = STYLES[name];
  return (
    <span
      className={clsx(
        'inline-flex h-6 shrink-0 items-center gap-1 rounded-full pr-2.5 pl-1.5 text-xs font-medium',
        text,
        tint,
      )}
    >
      <StatusIcon status={status} decorative />
      {labelOf(name)}
    </span>
  );
}
