import { useQuery } from '@tanstack/react-query';
import { KeyRound } from 'lucide-react';
import type { ReactNode } from 'react';
import { PURPOSE_NAMES } from '../../domain/secret/secret';
import { api } from '../data/api';
import { queries } from '../data/queries';
import { Ago } from '../ui/time';
import { RemoveButton } from '../ui/remove-button';
import { SecretAccessButton } from './secret-access-button';
import { SecretButton } from './secret-dialog';
import { SettingsList } from './settings-list';

export function SecretsPage(): ReactNode {
  return (
    <SettingsList
      query={useQuery(queries.secrets())}
      icon={KeyRound}
      needs="admin"
      noun="secrets"
      intro="Model keys and git credentials. They are stored encrypted, and never shown again."
      add={<SecretButton label="Add a secret" />}
      entryOf={(secret) => ({
        key: secret.name,
        name: <code className="font-mono">{secret.name}</code>,
        detail: (
          <>
            Stored <Ago at={secret.updatedAt} />
            {secret.purpose && ` · ${PURPOSE_NAMES[secret.purpose]}`}
            {secret.allowInSandbox ? ' · may enter sandboxes' : ' · kept out of sandboxes'}
            {secret.baseUrl && ` · sent to ${secret.baseUrl}`}
          </>
        ),
        actions: (
          <>
            <SecretAccessButton secret={secret} />
            <SecretButton label={`Replace ${secret.name}`} secret={secret} />
            <RemoveButton name={secret.name} action={() => api.call('DELETE /secrets/:name', secret.name)}>
              Runs that need it will fail until it is stored again.
            </RemoveButton>
          </>
        ),
      })}
    />
  );
}
