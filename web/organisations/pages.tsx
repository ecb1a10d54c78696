import type { ComponentType } from 'react';
import { TracesPage } from '../traces/traces-page';
import { OrganisationAuditPage } from './audit-page';
import { PeoplePage } from './people-page';
import { OrganisationUsagePage, SharedProfilesPage, SharedSecretsPage } from './shared-pages';
import { WorkspacesPage } from './workspaces-page';

/** The tabs of an organisation's page, in their order. */
export const organisationPages: { path: string; Component: ComponentType }[] = [
  { path: 'workspaces', Component: WorkspacesPage },
  { path: 'members', Component: PeoplePage },
  { path: 'secrets', Component: SharedSecretsPage },
  { path: 'profiles', Component: SharedProfilesPage },
  { path: 'usage', Component: OrganisationUsagePage },
  { path: 'traces', Component: TracesPage },
  { path: 'audit', Component: OrganisationAuditPage },
];
