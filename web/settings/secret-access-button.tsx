import { Lock, LockOpen } from 'lucide-react';
import type { ReactNode } from 'react';
import { secretCalls } from '../../client/holders';
import type { Secret } from '../../domain/secret/secret';
import { api } from '../data/api';
import { ConfirmButton } from '../ui/confirm-button';
import { type InOrganisation, roleFor } from './holder-queries';

export function SecretAccessButton({
  secret,
  organisationId,
}: InOrganisation & { secret: Secret }): ReactNode {
  const { name, allowInSandbox, cloud } = secret;
  if (cloud) return null;
  const title = allowInSandbox ? `Keep ${name} out of sandboxes` : `Allow ${name} into sandboxes`;
  return (
    <ConfirmButton
      needs={roleFor(organisationId, 'admin')}
      button={{ tone: 'quiet', icon: allowInSandbox ? LockOpen : Lock, title }}
      question={`${title}?`}
      confirmation={allowInSandbox ? 'Keep out' : 'Allow'}
      action={() => secretCalls(api, organisationId).edit(name, { allowInSandbox: !allowInSandbox })}
    >
      {allowInSandbox
        ? 'Runs that would take it into a sandbox are refused from now on. Those that hold it already keep it.'
        : 'Any member can then read it, by handing it to a command. So can an agent that is given it.'}
    </ConfirmButton>
  );
}
