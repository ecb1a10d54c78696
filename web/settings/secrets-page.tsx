import { useQuery } from '@tanstack/react-query';
import { KeyRound } from 'lucide-react';
import type { ReactNode } from 'react';
import { PURPOSE_NAMES } from '../../domain/secret/secret';
import { describeUse } from '../../domain/secret/uses';
import { api } from '../data/api';
import { queries, readAll } from '../data/queries';
import { Ago } from '../ui/time';
import { RemoveButton } from '../ui/remove-button';
import { Loaded } from '../ui/states';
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
              <Uses name={secret.name} />
            </RemoveButton>
          </>
        ),
      })}
    />
  );
}

function Uses({ name }: { name: string }): ReactNode {
  const query = useQuery(readAll(['secret-uses', name], () => api.call('GET /secrets/:name/uses', name)));
  return (
    <Loaded query={query}>
      {(uses) =>
        uses.length === 0 ? (
          'No project, profile or saved workflow uses it.'
        ) : (
          <>
            Runs that need it will fail until it is stored again. It is used by:
            <ul className="mt-2 list-disc space-y-1 pl-5 wrap-anywhere text-ink">
              {uses.map((use, index) => (
                <li key={index}>{describeUse(use)}</li>
              ))}
            </ul>
          </>
        )
      }
    </Loaded>
  );
}
