import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useWatch } from 'react-hook-form';
import { Notice } from '../ui/notice';
import { holderQueries, type InOrganisation } from './holder-queries';

export function NameInUse({ organisationId }: InOrganisation): ReactNode {
  const name = useWatch<{ name: string }>({ name: 'name' }).trim();
  const { data: secrets } = useQuery(holderQueries.secrets(organisationId));
  const stored = secrets?.find((secret) => secret.name === name);
  if (stored?.shared && !organisationId) {
    return (
      <Notice tone="waiting">The organisation shares {name}. This workspace will use its own instead.</Notice>
    );
  }
  return (
    stored && (
      <Notice tone="waiting">
        {name} exists already, and storing replaces its value.
        {stored.baseUrl && ` Its base URL stays ${stored.baseUrl}, unless you give another.`}
        {stored.projectIds && ' It stays limited to its projects, unless you choose others.'}
      </Notice>
    )
  );
}
