import { type LucideIcon, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { ConfirmButton } from './confirm-button';
import type { NeedsRole } from './use-may';

interface Props extends NeedsRole {
  name: string;
  verb?: string;
  icon?: LucideIcon;
  action: () => Promise<unknown>;
  children: ReactNode;
}

export function RemoveButton({ name, verb = 'Remove', icon = Trash2, ...rest }: Props): ReactNode {
  const title = `${verb} ${name}`;
  return (
    <ConfirmButton
      button={{ tone: 'quiet', icon, title }}
      question={`${title}?`}
      confirmation={verb}
      {...rest}
    />
  );
}
