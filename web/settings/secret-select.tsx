import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useWatch } from 'react-hook-form';
import { inEffect } from '../../domain/common/shared';
import { SelectField } from '../forms/fields';
import { holderQueries, type InOrganisation } from './holder-queries';

interface Props extends InOrganisation {
  name: string;
  label: string;
  none: string;
  hint?: string;
}

/** The secret that the field names stays a choice, even after it has been removed. */
export function SecretSelect({ organisationId, ...props }: Props): ReactNode {
  const { data: secrets } = useQuery(holderQueries.secrets(organisationId));
  const current = useWatch<Record<string, string>>({ name: props.name });
  const options = inEffect(secrets ?? []).map(({ name, shared }) => ({
    value: name,
    label: shared && !organisationId ? `${name} (shared)` : name,
  }));
  if (current && !options.some(({ value }) => value === current)) {
    options.push({ value: current, label: secrets ? `${current} (not stored)` : current });
  }
  return <SelectField {...props} options={options} />;
}
