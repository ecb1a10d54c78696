import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useWatch } from 'react-hook-form';
import { queries } from '../data/queries';
import { SelectField } from '../forms/fields';

/** The secret that the field names stays a choice, even after it has been removed. */
export function SecretSelect(props: { name: string; label: string; none: string; hint?: string }): ReactNode {
  const { data: secrets } = useQuery(queries.secrets());
  const current = useWatch<Record<string, string>>({ name: props.name });
  const options = secrets?.map(({ name }) => ({ value: name, label: name })) ?? [];
  if (current && !options.some(({ value }) => value === current)) {
    options.push({ value: current, label: secrets ? `${current} (not stored)` : current });
  }
  return <SelectField {...props} options={options} />;
}
