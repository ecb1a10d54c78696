import clsx from 'clsx';
import { Info, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';

const TONES = {
  failed: 'border-failed/25 bg-failed/6 *:first:text-failed',
  waiting: 'border-waiting/25 bg-waiting/6 *:first:text-waiting',
  info: 'bg-sunken *:first:text-muted',
};

export function Notice({ tone, children }: { tone: keyof typeof TONES; children: ReactNode }): ReactNode {
  const Icon = tone === 'info' ? Info : TriangleAlert;
  return (
    <div
      role={tone === 'failed' ? 'alert' : 'note'}
      className={clsx('flex gap-2.5 rounded-lg border px-3 py-2', TONES[tone])}
    >
      <Icon size={15} className="mt-0.5 shrink-0" />
      <div className="min-w-0 flex-1 wrap-anywhere">{children}</div>
    </div>
  );
}
