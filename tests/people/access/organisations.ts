import { join, newEmail } from '../../support/people';

const ORGANISATION = '/organisations/{id}';
const UNUSED = 'never-made';

export default {
  forOwners: [
    'POST /workspaces',
    `PATCH ${ORGANISATION}`,
    `GET ${ORGANISATION}/audit`,
    `GET ${ORGANISATION}/workspaces`,
    `POST ${ORGANISATION}/workspaces`,
    `PATCH ${ORGANISATION}/workspaces/{itemId}`,
    `POST ${ORGANISATION}/workspaces/{itemId}/delete`,
    `GET ${ORGANISATION}/members`,
    `PATCH ${ORGANISATION}/members/{itemId}`,
    `POST ${ORGANISATION}/members/{itemId}/remove`,
    `DELETE ${ORGANISATION}/members/{itemId}`,
    `GET ${ORGANISATION}/invitations`,
    `POST ${ORGANISATION}/invitations`,
    `DELETE ${ORGANISATION}/invitations/{itemId}`,
    `POST ${ORGANISATION}/owners`,
    `DELETE ${ORGANISATION}/owners/{itemId}`,
  ],
  forInstallAdmin: ['POST /organisations', `POST ${ORGANISATION}/owner-invitations`, 'POST /install-admin'],

  requests: {
    // The name is taken, so whoever may call it makes nothing.
    'POST /workspaces': { body: { name: 'default' } },
    'POST /organisations': { body: { name: UNUSED, workspace: 'default' } },
    'POST /install-admin': (own) => ({ body: { userId: own.self } }),
    [`POST ${ORGANISATION}/owner-invitations`]: { body: { email: newEmail() } },
    [`PATCH ${ORGANISATION}/workspaces/{itemId}`]: { body: { name: UNUSED } },
    [`POST ${ORGANISATION}/workspaces/{itemId}/delete`]: { body: { name: UNUSED } },
    [`PATCH ${ORGANISATION}/members/{itemId}`]: (own) => ({
      body: { workspaceId: own.workspaces, role: 'member' },
    }),
    // The last admin, who cannot be removed.
    [`POST ${ORGANISATION}/members/{itemId}/remove`]: (own) => ({
      body: { workspaceId: own.workspaces },
      path: [own.organisations, own.self],
    }),
    [`POST ${ORGANISATION}/invitations`]: () => ({ body: { name: 'guest', email: newEmail() } }),
  },

  idsIn: { workspaceId: 'workspaces', userId: 'members' },
  references: {
    // With their own id it is refused in other words, and the shared stack keeps its admin.
    'POST /install-admin userId': (theirs, own) => ({
      body: { userId: theirs === own ? own.self : theirs.members },
    }),
    [`GET ${ORGANISATION}/audit subjectId`]: (theirs) => ({
      query: `?subjectId=${theirs['organisations/owners']}`,
    }),
  },

  async make(api, { organisations, workspaces, members, invitations }) {
    const owner = await join(api, 'co-owner');
    await api.post(`/organisations/${organisations}/owners`, { userId: owner.id });
    return {
      'organisations/workspaces': workspaces,
      'organisations/members': members,
      'organisations/owners': owner.id,
      'organisations/invitations': invitations,
    };
  },
};
