import { randomUUID } from 'node:crypto';
import { Api } from './api';
import { login, newEmail, PASSWORD, ticketOf } from './people';

export const newName = (start = 'team') => `${start}-${randomUUID().slice(0, 8)}`;

/** The API with the same credential, in another of its user's workspaces. */
export function inWorkspace(api, name) {
  const there = new Api(api.url, api.token);
  there.send = (method, path, body, headers) =>
    api.send(method, path, body, { 'runtree-workspace': name, ...headers });
  return there;
}

/** The API as the invited person sees it, with their id and address. */
export async function accept(at, invitation) {
  const { api, body } = await login(at, { invitation: ticketOf(invitation), password: PASSWORD });
  if (!body.token) throw new Error(body.detail);
  return Object.assign(api, { email: invitation.email, id: (await api.get('/me')).id });
}

/** The organisation of the caller's workspace, as its owner manages it. */
export async function organisationOf(owner) {
  const { workspace: first } = await owner.get('/me');
  const path = `/organisations/${first.organisationId}`;
  const invite = (workspace, name, { role = 'member', email = newEmail(name) } = {}) =>
    owner.post(`${path}/invitations`, { workspaceId: workspace.id, name, role, email });
  return {
    id: first.organisationId,
    path,
    first,
    invite,
    join: async (workspace, name, more = {}) => accept(owner, await invite(workspace, name, more)),
    addWorkspace: () => owner.post(`${path}/workspaces`, { name: newName() }),
    deleteWorkspace: ({ id, name }) => owner.post(`${path}/workspaces/${id}/delete`, { name }),
    list: async (things) => (await owner.get(`${path}/${things}`)).items,
  };
}
