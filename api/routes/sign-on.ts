import { pageOf } from '../../domain/common/page';
import {
  GroupMapping,
  GroupMappingInput,
  ProviderChanges,
  SignOnAccount,
  SignOnLink,
  SignOnSettings,
} from '../../domain/sign-on/sign-on';
import { creates, type RouteTable } from './spec';

/** Only the install's admin may call these, whatever their role. */
export const signOnRoutes = {
  'GET /sign-on': { action: 'Read the settings of single sign-on', answer: SignOnSettings },
  'PATCH /sign-on': {
    action: 'Set up single sign-on',
    summary: "Set up or change single sign-on, as the install's admin. The provider is checked first",
    role: 'viewer',
    body: ProviderChanges,
    answer: SignOnSettings,
  },
  'DELETE /sign-on': {
    action: 'Remove single sign-on',
    summary: 'Remove single sign-on, with its sessions and all that its groups gave',
    role: 'viewer',
  },
  'POST /sign-on/check': {
    action: 'Check that the provider answers and accepts the client',
    answer: SignOnSettings,
    changesNothing: true,
  },

  'POST /sign-on/passwords/off': {
    action: 'Turn passwords off',
    summary: 'Turn passwords off, from a session that began at the provider',
    role: 'viewer',
    answer: SignOnSettings,
  },
  'POST /sign-on/passwords/on': { action: 'Turn passwords on', role: 'viewer', answer: SignOnSettings },

  'GET /sign-on/groups': { action: "List what the provider's groups give", answer: pageOf(GroupMapping) },
  'POST /sign-on/groups': {
    action: 'Map a group',
    summary: 'Give a group a role in a workspace, or make it own an organisation',
    role: 'viewer',
    auditsItself: true,
    body: GroupMappingInput,
    ...creates(GroupMapping),
  },
  'DELETE /sign-on/groups/:id': {
    action: 'Unmap a group',
    summary: 'Unmap a group. Its people lose what it gave at once',
    role: 'viewer',
    auditsItself: true,
  },

  'GET /sign-on/accounts': { action: 'List all accounts, and their links', answer: pageOf(SignOnAccount) },
  'POST /sign-on/accounts/:id/link': {
    action: 'Make a link to single sign-on',
    summary: 'Make a link. Whoever opens it and signs on gets this account',
    role: 'viewer',
    auditsItself: true,
    ...creates(SignOnLink),
  },
  'DELETE /sign-on/accounts/:id/link': {
    action: 'Unlink an account from single sign-on',
    role: 'viewer',
    auditsItself: true,
  },
} satisfies RouteTable;
