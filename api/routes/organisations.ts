import { pageOf } from '../../domain/common/page';
import { Organisation } from '../../domain/people/organisation';
import type { RouteTable } from './spec';

export const organisationRoutes = {
  'GET /organisations': { action: 'List your organisations', answer: pageOf(Organisation) },
} satisfies RouteTable;
