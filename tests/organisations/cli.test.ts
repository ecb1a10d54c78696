// On a stack of its own, since the install's admin changes.
import { randomUUID } from 'node:crypto';
import { join as joinPath } from 'node:path';
import { runtree } from '../support/cli';
import { join, login, newToken, PASSWORD, statusOf, ticketOf } from '../support/people';
import { Stack } from '../support/stack';

let stack;
beforeAll(async () => (stack = await new Stack().up()));
afterAll(() => stack.destroy());

const printed = ({ code, stdout, stderr }) => (code === 0 ? stdout : `${code} ${stderr}`).trim();
const onServer = async (line) => printed(await stack.cli(line.split(' ')));
const linkIn = (text) => /http\S+/.exec(text)[0];

function laptop() {
  const env = { RUNTREE_HOME: joinPath(process.env.TEST_FOLDER, 'homes', `laptop-${randomUUID()}`) };
  return async (line, input = '') => printed(await runtree(line.split(' '), { env, input }));
}

test('a new owner runs an organisation', async () => {
  const [olga, ann] = [laptop(), laptop()];
  await onServer('organisation create Acme shop --owner olga@example.com');
  const link = linkIn(await onServer('--organisation Acme organisation invite-owner olga@example.com'));
  expect(await olga(`login ${link}`, PASSWORD)).toContain('olga, admin in shop');

  const { organisationId } = (await stack.admin.get('/me')).workspace;
  await olga(`organisation rename ${organisationId}`);
  expect(await onServer('organisation workspaces')).toMatch(/\ndefault +1$/);
  expect(await olga('organisation rename Apex')).toBe(`Renamed ${organisationId} to Apex.`);
  expect(await olga('organisation')).toMatch(/^NAME.*\nApex +\S+ +you own it$/);
  await olga('workspace create lab');
  await olga('organisation member invite bob@example.com lab');
  expect(await olga('organisation member invitations')).toMatch(/\nbob@example.com +lab +member/);
  expect(await olga('organisation member uninvite bob@example.com')).toContain('Withdrew');
  await ann(`login ${linkIn(await olga('organisation member invite ann@example.com lab'))}`, PASSWORD);
  await olga('organisation member role ann@example.com shop viewer');
  await olga('organisation owner add ann@example.com');
  expect(await ann('organisation members')).toMatch(
    /\nann@example.com +yes +lab \(member\), shop \(viewer\)/,
  );
  await olga('organisation owner remove ann@example.com');
  expect(await ann('organisation members')).toBe(
    '2 error: Only an owner of the organisation Apex may do this.',
  );
  expect(await olga('organisation member remove ann@example.com --from shop')).toBe(
    'Removed ann@example.com from shop.',
  );
  await olga('organisation member remove ann@example.com');
  expect(await olga('organisation workspaces')).toMatch(/\nshop +1\nlab +1$/);
  expect(await olga('organisation audit -n 1')).toMatch(
    /olga@example.com cli +Remove a member from all workspaces +\w+ ann@/,
  );
});

test('the stored choice and the first token outlast a rename and a deletion of `default`', async () => {
  await onServer('workspace create second');
  await onServer('workspace use default');

  expect(await onServer('workspace rename default main')).toBe('Renamed default to main.');
  expect(await onServer('workspace')).toMatch(/\nmain +admin +in use/);
  expect(await onServer('workspace delete main')).toContain('2 error: This deletes main for good');
  expect(await onServer('workspace delete main --confirm main')).toContain('Deleted main.');
  expect(await onServer('workspace')).toMatch(/^NAME.*\nsecond +admin +in use$/);
});

test("the install's admin hands over, and is replaced from the server after leaving", async () => {
  const first = stack.admin;
  const [bea, cy] = [await join(first, 'bea', 'admin'), await join(first, 'cy')];
  const { organisationId } = (await first.get('/me')).workspace;
  await first.post(`/organisations/${organisationId}/owners`, { userId: bea.id });
  const keptLink = ticketOf(await first.post('/password-resets', { email: bea.email }));
  const linkSignsIn = async () =>
    (await login(first, { ticket: ticketOf({ link: await onServer('sign-in-link') }) })).api.get('/me');

  expect(await onServer('admin replace bea')).toContain("bea is now the install's admin");

  expect(await first.get('/me')).toMatchObject({ role: 'admin', isInstallAdmin: false });
  expect(await onServer('admin replace cy')).toBe("2 error: Only the install's admin may do this.");
  expect((await login(first, { reset: keptLink, password: 'taken over by the first' })).status).toBe(401);
  expect(await linkSignsIn()).toMatchObject({ name: 'bea', isInstallAdmin: true });
  const token = await newToken(bea);

  expect(await onServer('admin recover nobody@example.com')).toContain('belongs to no member');
  expect(await onServer(`admin recover ${cy.email}`)).toContain("is now the install's admin");

  expect([await statusOf(bea), await statusOf(token)]).toEqual([401, 401]);
  expect((await login(first, { email: bea.email, password: PASSWORD })).status).toBe(401);
  expect((await cy.get(`/organisations/${organisationId}/audit`)).items[0]).toMatchObject({
    action: "Replace the install's admin",
    subjectName: cy.email,
  });
  expect((await cy.send('DELETE', `/organisations/${organisationId}/members/${bea.id}`)).status).toBe(204);
  await stack.signal('up', 'SIGINT');
  await stack.up();
  expect(await linkSignsIn()).toMatchObject({ name: 'cy', role: 'admin', isInstallAdmin: true });
});
