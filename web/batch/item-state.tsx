import clsx from 'clsx';
import {
  CircleCheck,
  CircleDashed,
  CircleMinus,
  CircleSlash,
  CircleX,
  GitMerge,
  GitPullRequestArrow,
  LoaderCircle,
  Lock,
  MessageCircleQuestion,
} from 'lucide-react';
import type { ReactNode } from 'react';
import type { ItemState } from '../../domain/batch/batch';

const QUIET = 'bg-hover text-muted';
const GOOD = 'bg-succeeded/10 text-succeeded';

const STYLES = {
  waiting: { icon: CircleDashed, label: 'Waiting', colours: QUIET },
  working: { icon: LoaderCircle, label: 'Working', colours: 'bg-running/10 text-running' },
  asking: { icon: MessageCircleQuestion, label: 'Asking', colours: 'bg-waiting/10 text-waiting' },
  ready: { icon: CircleCheck, label: 'Ready', colours: GOOD },
  unchanged: { icon: CircleMinus, label: 'Unchanged', colours: QUIET },
  failed: { icon: CircleX, label: 'Failed', colours: 'bg-failed/10 text-failed' },
  blocked: { icon: Lock, label: 'Blocked', colours: QUIET },
  left_out: { icon: CircleSlash, label: 'Left out', colours: QUIET },
  published: { icon: GitPullRequestArrow, label: 'Published', colours: GOOD },
  landed: { icon: GitMerge, label: 'Landed', colours: GOOD },
};

export function ItemStateBadge({ state }: { state: ItemState }): ReactNode {
  const { icon: Icon, label, colours } = STYLES[state];
  return (
    <span
      className={clsx(
        'inline-flex h-6 shrink-0 items-center gap-1 rounded-full pr-2.5 pl-1.5 text-xs font-medium',
        colours,
      )}
    >
      <Icon size={15} className={clsx(state === 'working' && 'motion-safe:animate-spin')} />
      {label}
    </span>
  );
}
