import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useWatch } from 'react-hook-form';
import { SelectField } from '../forms/fields';
import { githubQueries } from './queries';

/** Shown only where there is an app to choose. One that has been removed stays a choice. */
export function GitHubAppSelect({ name }: { name: string }): ReactNode {
  const { data: apps = [] } = useQuery(githubQueries.apps());
  const current = useWatch<Record<string, string>>({ name });
  const names = [...new Set([...apps.map((app) => app.name), current])].filter(Boolean);
  return (
    names.length > 0 && (
      <SelectField
        name={name}
        label="GitHub App"
        none="None"
        options={names.map((value) => ({ value, label: value }))}
        hint="For git, pull requests and events, in place of a token."
      />
    )
  );
}
