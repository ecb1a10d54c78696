import { Lock, LockOpen } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Secret } from '../../domain/secret/secret';
import { api } from '../data/api';
import { ConfirmButton } from '../ui/confirm-button';

export function SecretAccessButton({ secret: { name, allowInSandbox } }: { secret: Secret }): ReactNode {
  const title = allowInSandbox ? `Keep ${name} out of sandboxes` : `Allow ${name} into sandboxes`;
  return (
    <ConfirmButton
      button={{ tone: 'quiet', icon: allowInSandbox ? LockOpen : Lock, title }}
      question={`${title}?`}
      confirmation={allowInSandbox ? 'Keep out' : 'Allow'}
      action={() => api.call('PATCH /secrets/:name', name, { allowInSandbox: !allowInSandbox })}
    >
      {allowInSandbox
        ? 'Runs that would take it into a sandbox are refused from now on. Those that hold it already keep it.'
        : 'Any member can then read it, by handing it to a command. So can an agent that is given it.'}
    </ConfirmButton>
  );
}
