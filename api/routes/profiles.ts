import { pageOf } from '../../domain/common/page';
import { Profile, ProfileChanges, ProfileInput, ProfileQuery } from '../../domain/agent/profile';
import {
  createProfile,
  editProfile,
  getProfile,
  listProfiles,
  removeProfile,
} from '../../operations/projects/profiles';
import { route } from '../route';

export const profileRoutes = [
  route(
    'POST /profiles',
    { summary: 'Create a profile', body: ProfileInput, answer: Profile, creates: true },
    ({ services, actor, body }) => createProfile(services, actor, body),
  ),
  route(
    'GET /profiles',
    { summary: 'List profiles', query: ProfileQuery, answer: pageOf(Profile) },
    ({ services, actor, query }) => listProfiles(services, actor, query),
  ),
  route('GET /profiles/:id', { summary: 'Read a profile', answer: Profile }, ({ services, actor, id }) =>
    getProfile(services, actor, id),
  ),
  route(
    'PATCH /profiles/:id',
    {
      summary: 'Change a profile, for the runs that start from now on',
      body: ProfileChanges,
      answer: Profile,
    },
    ({ services, actor, id, body }) => editProfile(services, actor, id, body),
  ),
  route(
    'DELETE /profiles/:id',
    { summary: 'Delete a profile that nothing uses' },
    ({ services, actor, id }) => removeProfile(services, actor, id),
  ),
];
