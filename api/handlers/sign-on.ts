import { listSignOnAccounts, offerLink, unlinkAccount } from '../../operations/sign-on/accounts';
import { listMappings, mapGroup, unmapGroup } from '../../operations/sign-on/mappings';
import { turnPasswordsOff, turnPasswordsOn } from '../../operations/sign-on/passwords';
import {
  checkProvider,
  describeSignOn,
  removeProvider,
  saveProvider,
} from '../../operations/sign-on/provider';
import type { signOnRoutes } from '../routes/sign-on';
import type { Handlers } from './handler';

export const signOnHandlers: Handlers<typeof signOnRoutes> = {
  'GET /sign-on': ({ services, actor }) => describeSignOn(services, actor),
  'PATCH /sign-on': ({ services, actor, body }) => saveProvider(services, actor, body),
  'DELETE /sign-on': ({ services, actor }) => removeProvider(services, actor),
  'POST /sign-on/check': ({ services, actor }) => checkProvider(services, actor),

  'POST /sign-on/passwords/off': ({ services, actor }) => turnPasswordsOff(services, actor),
  'POST /sign-on/passwords/on': ({ services, actor }) => turnPasswordsOn(services, actor),

  'GET /sign-on/groups': ({ services, actor }) => listMappings(services, actor),
  'POST /sign-on/groups': ({ services, actor, body }) => mapGroup(services, actor, body),
  'DELETE /sign-on/groups/:id': ({ services, actor, id }) => unmapGroup(services, actor, id),

  'GET /sign-on/accounts': ({ services, actor }) => listSignOnAccounts(services, actor),
  'POST /sign-on/accounts/:id/link': ({ services, actor, id }) => offerLink(services, actor, id),
  'DELETE /sign-on/accounts/:id/link': ({ services, actor, id }) => unlinkAccount(services, actor, id),
};
