import { Bot, Flag, ShieldCheck, SquareTerminal, UserRound, Workflow } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Run } from '../../domain/run/run';

const ICONS = {
  agent: Bot,
  workflow: Workflow,
  gate: ShieldCheck,
  human: UserRound,
  end: Flag,
  shell: SquareTerminal,
};

export function KindIcon({ kind }: Pick<Run, 'kind'>): ReactNode {
  const Icon = ICONS[kind];
  return <Icon size={14} className="shrink-0 text-muted" />;
}

export function Kind({ kind }: Pick<Run, 'kind'>): ReactNode {
  return (
    <span className="flex items-center gap-1.5 capitalize">
      <KindIcon kind={kind} />
      {kind}
    </span>
  );
}
