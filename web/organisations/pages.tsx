import type { ComponentType } from 'react';
import { OrganisationAuditPage } from './audit-page';
import { PeoplePage } from './people-page';
import { WorkspacesPage } from './workspaces-page';

/** The tabs of an organisation's page, in their order. */
export const organisationPages: { path: string; Component: ComponentType }[] = [
  { path: 'workspaces', Component: WorkspacesPage },
  { path: 'members', Component: PeoplePage },
  { path: 'audit', Component: OrganisationAuditPage },
];
