import { needsUserInfo, readPerson } from '../../domain/sign-on/claims';
import { freeName, standingWith } from '../../domain/sign-on/roles';
import { bareIssuer, ProviderChanges } from '../../domain/sign-on/sign-on';

const read = (claims, groupsClaim = 'groups', userInfo = {}) =>
  readPerson({ iss: 'https://id.example.com', sub: '7', ...claims }, userInfo, groupsClaim);

test.each([
  ['a list', { groups: ['dev', 'dev', 'ops', 7] }, 'groups', ['dev', 'ops']],
  ['one group as text', { groups: 'dev' }, 'groups', ['dev']],
  ['no claim', {}, 'groups', []],
  ["Keycloak's roles", { realm_access: { roles: ['dev'] } }, 'realm_access.roles', ['dev']],
  ["Auth0's claim", { 'https://a.example.com/groups': ['dev'] }, 'https://a.example.com/groups', ['dev']],
  ["Google's domain", { hd: 'example.com' }, 'hd', ['example.com']],
  ['an address that is not verified', { email: 'a@example.com', email_verified: false }, 'email', []],
  ["Entra ID's overage", { _claim_names: { groups: 'src1' } }, 'groups', null],
  ["Entra ID's short overage", { hasgroups: true }, 'groups', null],
  ['app roles beside an overage', { _claim_names: { groups: 'src1' }, roles: ['dev'] }, 'roles', ['dev']],
])('groups are read from %s', (_, claims, groupsClaim, groups) => {
  expect(read(claims, groupsClaim).groups).toEqual(groups);
});

test('userinfo adds only what the ID token lacks', () => {
  expect(needsUserInfo({ email: 'a@example.com' }, 'groups')).toBe(true);
  expect(needsUserInfo({ email: 'a@example.com', groups: [] }, 'groups')).toBe(false);
  expect(read({ groups: [] }, 'groups', { groups: ['dev'], email: 'A@example.com' })).toMatchObject({
    groups: [],
    email: 'a@example.com',
  });
});

test.each([
  [{ email: 'Ada.L+x@example.com', preferred_username: 'boss' }, 'ada.l'],
  [{ email: 'ceo@example.com', email_verified: 'false', preferred_username: 'Ada@corp.example.com' }, 'ada'],
  [{ name: '山田' }, 'user'],
])('%j suggests the name %s', (claims, name) => {
  expect(read(claims).name).toBe(name);
});

test('a name that is taken gets a number, within the length of a name', () => {
  const long = 'a'.repeat(40);
  expect(freeName('ada', new Set(['ada', 'ada-2']))).toBe('ada-3');
  expect(freeName(long, new Set([long]))).toBe(`${'a'.repeat(38)}-2`);
});

const byHand = (role) => ({ role, isFromGroup: false, roleByHand: null });
const fromGroup = (role, roleByHand = null) => ({ role, isFromGroup: true, roleByHand });

test.each([
  [['viewer', 'admin'], null, fromGroup('admin')],
  [['admin'], byHand('viewer'), fromGroup('admin', 'viewer')],
  [['member'], byHand('member'), byHand('member')],
  [['viewer'], fromGroup('admin', 'member'), byHand('member')],
  [['member'], fromGroup('admin'), fromGroup('member')],
  [[], fromGroup('admin', 'viewer'), byHand('viewer')],
  [[], fromGroup('admin'), null],
])('groups that give %j turn %j into %j', (roles, before, after) => {
  expect(standingWith(roles, before)).toEqual(after);
});

test('an issuer is HTTPS unless it is on loopback, and may be given as consoles show it', () => {
  const accepts = (issuer) => ProviderChanges.safeParse({ issuer }).success;
  expect(['https://id.example.com', 'http://127.0.0.1:8080/realms/a'].map(accepts)).toEqual([true, true]);
  expect(['http://id.example.com', 'https://a:b@id.example.com', 'id'].map(accepts)).not.toContain(true);
  expect(bareIssuer('https://id.example.com/a/.well-known/openid-configuration')).toBe(
    bareIssuer('https://id.example.com/a/'),
  );
});
