import { accept, newName, organisationOf } from '../support/organisations';
import { newEmail, PASSWORD } from '../support/people';
import { Stack } from '../support/stack';
import { button, expectAccessible, field, lists, PHONE, press, shows, submit, useBrowser } from './browser';

const { visit, open } = useBrowser();
let stack, api, ours;
// On a stack of its own, since the install's admin changes.
beforeAll(async () => (stack = await new Stack().up()));
afterAll(() => stack.destroy());
beforeEach(async () => {
  api = await stack.newWorkspace();
  ours = await organisationOf(api);
});

const entries = (page, noun) => page.getByRole('list', { name: noun }).getByRole('heading');

test("the install's admin creates an organisation, whose owner joins and renames it", async () => {
  const name = newName('Acme');
  const admin = await open(api, '/settings/organisations');
  await press(admin, 'Create an organisation');
  await submit(admin, 'Create', {
    Name: name,
    'First workspace': newName(),
    "Owner's e-mail": newEmail('olga'),
  });

  const olga = await visit(await field(admin, 'Invitation link').inputValue());
  await shows(olga, `own the organisation ${name}`);
  await field(olga, 'Choose a password').fill(PASSWORD);
  await press(olga, 'Join');
  await olga.waitForURL('**/today');
  await olga.goto('/settings/organisations');
  await press(olga, `Rename ${name}`);
  await submit(olga, 'Rename', { Name: 'Apex' });

  await olga.getByRole('link', { name: 'Manage Apex' }).waitFor();
  expect(await entries(olga, 'organisations').count()).toBe(1);
  await expectAccessible(olga);
});

test("the install's admin invites an owner to another's organisation, and hands over", async () => {
  const [name, email] = [newName('Acme'), newEmail('olga')];
  await api.post('/organisations', { name, workspace: newName(), email: newEmail('lost') });
  const bea = await ours.join(ours.first, 'bea');
  const page = await open(api, '/settings/organisations');

  await press(page, `Invite an owner of ${name}`);
  await submit(page, 'Make a link', { 'E-mail': email });
  const olga = await accept(api, { email, link: await field(page, 'Invitation link').inputValue() });
  await press(page, 'Done');
  expect((await olga.get('/organisations')).items).toMatchObject([{ name, isOwner: true }]);

  await press(page, "Replace the install's admin");
  await submit(page, 'Replace', { Successor: bea.id });
  await button(page, 'Create an organisation').waitFor({ state: 'detached' });
  await lists(entries(page, 'organisations'), [`${ours.first.name}\nowner`]);
  expect((await bea.get('/me')).isInstallAdmin).toBe(true);
});

test('an owner makes and removes another, withdraws an invitation, and steps down', async () => {
  const [ann, bob] = [await ours.join(ours.first, 'ann'), await ours.invite(ours.first, 'bob')];
  const ownsIt = async () => (await ann.get('/organisations')).items[0].isOwner;
  const page = await open(api, `${ours.path}/members`);
  const confirm = async (name, confirmation) => {
    await press(page, name);
    await submit(page, confirmation);
    await button(page, name).waitFor({ state: 'detached' });
    await page.getByRole('dialog').waitFor({ state: 'detached' });
  };

  await confirm(`Make ${ann.email} an owner`, 'Make an owner');
  expect(await ownsIt()).toBe(true);
  await confirm(`Remove ${ann.email} as an owner`, 'Remove as an owner');
  expect(await ownsIt()).toBe(false);
  await confirm(`Remove the invitation of ${bob.email}`, 'Remove');
  await expect(accept(api, bob)).rejects.toThrow('This link has been used');
  await confirm(`Make ${ann.email} an owner`, 'Make an owner');
  await confirm('Remove admin as an owner', 'Remove as an owner');
  await shows(page, 'You own no such organisation');
});

test('a rename leaves other tabs where they are, and the open workspace can be deleted', async () => {
  const [second, renamed] = [newName(), newName()];
  const page = await open(api, `${ours.path}/workspaces`);
  const other = await page.context().newPage();
  await other.goto('/settings/tokens');
  await shows(other, 'first token');
  await press(page, 'Create a workspace');
  await submit(page, 'Create', { Name: second });
  await press(page, `Rename ${ours.first.name}`);
  await submit(page, 'Rename', { Name: renamed });

  await other.getByRole('button', { name: `Workspace: ${renamed}` }).waitFor();
  expect(new URL(other.url()).pathname).toBe('/settings/tokens');
  await expectAccessible(page);

  await press(page, `Delete ${renamed}`);
  await submit(page, 'Delete for good', { Name: second });
  await shows(page, "is not this workspace's");
  await submit(page, 'Delete for good', { Name: renamed });

  await lists(entries(page, 'workspaces'), [`${second}\nopen`]);
  await other.waitForURL('**/today');
});

test('an owner who is only a viewer invites, moves a member and removes them, on a phone', async () => {
  const second = await ours.addWorkspace();
  const [olga, ann] = [
    await ours.join(ours.first, 'olga', { role: 'viewer' }),
    await ours.join(ours.first, 'ann'),
  ];
  await api.post(`${ours.path}/owners`, { userId: olga.id });
  const page = await visit(`${api.url}${ours.path}/members`, {
    ...PHONE,
    signIn: { email: olga.email, password: PASSWORD },
  });

  await press(page, 'Invite someone');
  await submit(page, 'Make a link', { 'E-mail': newEmail('bob'), Workspace: second.id, Role: 'admin' });
  await press(page, 'Done');
  await shows(page.getByRole('list', { name: 'invitations' }), `${second.name} (admin)`);
  await press(page, `Change the roles of ${ann.email}`);
  await submit(page, 'Save', { [ours.first.name]: '', [second.name]: 'viewer' });
  await page.getByText(`${second.name} (viewer)`, { exact: true }).waitFor();
  await expectAccessible(page);
  await press(page, `Remove ${ann.email}`);
  await submit(page, 'Remove');
  await page.getByRole('dialog').waitFor({ state: 'detached' });

  await page.getByRole('link', { name: 'Audit' }).click();
  await shows(page, 'Remove a member from all workspaces');
});
