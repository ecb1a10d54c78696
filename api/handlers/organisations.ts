import { listOrganisations } from '../../operations/organisations/access';
import type { organisationRoutes } from '../routes/organisations';
import type { Handlers } from './handler';

export const organisationHandlers: Handlers<typeof organisationRoutes> = {
  'GET /organisations': ({ services, actor }) => listOrganisations(services, actor),
};
