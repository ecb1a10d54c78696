import { useQuery } from '@tanstack/react-query';
import { KeyRound } from 'lucide-react';
import type { ReactNode } from 'react';
import { describeProjects, secretCalls } from '../../client/holders';
import { describeAccount } from '../../domain/agent/cloud';
import { isOutranked } from '../../domain/common/shared';
import { PURPOSE_NAMES, type Secret } from '../../domain/secret/secret';
import { describeUse } from '../../domain/secret/uses';
import { api } from '../data/api';
import { readAll } from '../data/queries';
import { Ago } from '../ui/time';
import { RemoveButton } from '../ui/remove-button';
import { Loaded } from '../ui/states';
import { CloudButton } from './cloud-dialog';
import { holderQueries, type InOrganisation, roleFor } from './holder-queries';
import { SecretAccessButton } from './secret-access-button';
import { SecretButton } from './secret-dialog';
import { SecretLimitsButton } from './secret-limits';
import { SettingsList } from './settings-list';
import { SharedTag } from './shared-tag';

type Props = InOrganisation & { secret: Secret };

export function SecretsPage({ organisationId }: InOrganisation): ReactNode {
  const query = useQuery(holderQueries.secrets(organisationId));
  const all = query.data ?? [];
  return (
    <SettingsList
      query={query}
      icon={KeyRound}
      needs={roleFor(organisationId, 'admin')}
      noun="secrets"
      intro={
        organisationId
          ? 'Every workspace can use these. Only an owner says where they may go.'
          : 'Model keys and git credentials. They are stored encrypted, and never shown again.'
      }
      add={
        <div className="flex shrink-0 flex-col gap-2 sm:flex-row">
          <CloudButton label="Add a cloud account" organisationId={organisationId} />
          <SecretButton label="Add a secret" organisationId={organisationId} />
        </div>
      }
      entryOf={(secret) => {
        const isReadOnly = secret.shared && !organisationId;
        const outranks = !secret.shared && all.some(({ name, shared }) => shared && name === secret.name);
        return {
          key: `${secret.name} ${secret.shared}`,
          name: (
            <>
              <code className="font-mono">{secret.name}</code>
              {isReadOnly && <SharedTag isOutranked={isOutranked(secret, all)} />}
            </>
          ),
          detail: <Detail {...{ secret, organisationId }} />,
          actions: !isReadOnly && <Actions {...{ secret, organisationId, outranks }} />,
        };
      }}
    />
  );
}

function Detail({ secret, organisationId }: Props): ReactNode {
  const { updatedAt, purpose, cloud, allowInSandbox, baseUrl, gitHosts, projectIds } = secret;
  const { data: projects } = useQuery({ ...holderQueries.projects(organisationId), enabled: !!projectIds });
  const sentTo = [...(baseUrl ? [baseUrl] : []), ...(gitHosts ?? [])];
  return (
    <>
      Stored <Ago at={updatedAt} />
      {purpose && ` · ${cloud ? describeAccount(cloud) : PURPOSE_NAMES[purpose]}`}
      {allowInSandbox ? ' · may enter sandboxes' : ' · kept out of sandboxes'}
      {sentTo.length > 0 && ` · sent to ${sentTo.join(', ')}`}
      {projectIds && projects && ` · for ${describeProjects(secret, projects)}`}
    </>
  );
}

function Actions({ outranks, ...props }: Props & { outranks: boolean }): ReactNode {
  const { secret, organisationId } = props;
  return (
    <>
      <SecretAccessButton {...props} />
      <SecretLimitsButton {...props} />
      <SecretButton label={`Replace ${secret.name}`} {...props} />
      <RemoveButton
        name={secret.name}
        needs={roleFor(organisationId, 'admin')}
        action={() => secretCalls(api, organisationId).remove(secret.name)}
      >
        {outranks ? "The organisation's secret of this name is then used instead." : <Uses {...props} />}
      </RemoveButton>
    </>
  );
}

function Uses({ secret: { name }, organisationId }: Props): ReactNode {
  const query = useQuery(
    readAll(['secret-uses', name, organisationId], () => secretCalls(api, organisationId).uses(name)),
  );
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
