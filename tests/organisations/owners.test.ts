import { accept, inWorkspace, newName, organisationOf } from '../support/organisations';
import { join, login, newEmail, newToken, statusOf, ticketOf } from '../support/people';
import { sharedStack } from '../support/stack';

let stack, owner, ours;
beforeAll(async () => (stack = await sharedStack()));
beforeEach(async () => {
  owner = await stack.newWorkspace({ isInstallAdmin: false });
  owner.id = (await owner.get('/me')).id;
  ours = await organisationOf(owner);
});

const detailOf = async (answer) => (await answer).body.detail;
const actionsAt = async (api, path) => (await api.get(path)).items.map(({ action }) => action).reverse();

describe("the install's admin", () => {
  const create = (email) => stack.admin.post('/organisations', { name: 'Acme', workspace: newName(), email });

  test('creates an organisation for someone without an account, and has no part in it', async () => {
    const { id, workspaceId, invitation } = await create(newEmail('olga'));

    const olga = await accept(owner, invitation);

    expect((await olga.get('/organisations')).items).toEqual([{ id, name: 'Acme', isOwner: true }]);
    expect(await olga.get('/me')).toMatchObject({
      role: 'admin',
      workspace: { id: workspaceId, organisationId: id },
    });
    expect((await olga.get(`/organisations/${id}/members`)).items).toMatchObject([{ email: olga.email }]);
    expect(await actionsAt(olga, `/organisations/${id}/audit`)).toEqual([
      'Create an organisation',
      'Invite an owner',
    ]);
    expect(await statusOf(stack.admin, `/organisations/${id}/members`)).toBe(403);
    expect(JSON.stringify(await stack.admin.get('/audit'))).not.toMatch(/Acme|olga/);
  });

  test('gives nothing to whoever made an account with that address, without the link', async () => {
    const early = await join(owner, 'early');

    const { id } = await create(early.email);

    expect(await statusOf(early, `/organisations/${id}/members`)).toBe(404);
  });

  test('invites another owner, be it a member or someone whose usual name is taken', async () => {
    const ann = await join(owner, 'ann', 'viewer');
    const invite = (email) => stack.admin.post(`${ours.path}/owner-invitations`, { email });

    await accept(owner, await invite(ann.email));
    const namesake = await accept(owner, await invite(`ann@${newName()}.example.com`));

    expect((await ours.list('members')).map(({ isOwner }) => isOwner)).toEqual([true, true, true]);
    expect([(await ann.get('/me')).name, (await namesake.get('/me')).name]).toEqual(['ann', 'ann-2']);
  });

  test("resets a password in the log of that person's organisation, and of no other", async () => {
    const { email } = await join(owner, 'ann');

    await stack.admin.post('/password-resets', { email });

    expect(await ours.list('audit')).toMatchObject([
      { action: 'Make a link to a new password', details: { email } },
    ]);
    expect(JSON.stringify(await stack.admin.get('/audit'))).not.toContain(email);
  });

  test('makes nothing if the name of the first workspace is taken', async () => {
    const name = newName();

    await expect(stack.admin.post('/organisations', { name, workspace: ours.first.name })).rejects.toThrow(
      '409 There is already',
    );

    expect(JSON.stringify(await stack.admin.get('/organisations'))).not.toContain(name);
  });
});

describe('an owner', () => {
  test('manages a workspace without being its member, and its admins see that', async () => {
    const second = await ours.addWorkspace();
    const boss = await ours.join(second, 'boss', { role: 'admin' });
    const ann = await ours.join(ours.first, 'ann');
    await owner.post(`${ours.path}/members/${owner.id}/remove`, { workspaceId: second.id });
    const setRole = (role) => owner.patch(`${ours.path}/members/${ann.id}`, { workspaceId: second.id, role });

    await setRole('viewer');
    await setRole('member');
    await ours.join(second, 'cy');

    expect(await statusOf(inWorkspace(owner, second.name), '/runs')).toBe(403);
    expect(await inWorkspace(ann, second.name).get('/me')).toMatchObject({ name: 'ann', role: 'member' });
    expect((await actionsAt(boss, '/audit')).slice(2, 6)).toEqual([
      'Remove a member',
      'Add a member',
      "Change a member's role",
      'Invite someone',
    ]);
  });

  test('removes someone from all workspaces or from none, and leaves them their other organisations', async () => {
    const elsewhere = await join(await stack.newWorkspace(), 'ann');
    const second = await ours.addWorkspace();
    const here = await ours.join(ours.first, 'ann', { email: elsewhere.email });
    const pending = await ours.invite(await ours.addWorkspace(), 'ann', { email: here.email });
    const token = await newToken(here);
    const person = `${ours.path}/members/${here.id}`;
    const setOwnRole = (role) =>
      owner.patch(`${ours.path}/members/${owner.id}`, { workspaceId: second.id, role });
    await owner.patch(person, { workspaceId: second.id, role: 'admin' });
    await setOwnRole('viewer');
    expect(JSON.stringify(await ours.list('members'))).not.toContain(
      (await elsewhere.get('/me')).workspace.id,
    );

    expect(await detailOf(owner.send('DELETE', person))).toContain(`ann is the last admin of ${second.name}`);
    expect(await statusOf(here)).toBe(200);
    await setOwnRole('admin');
    await owner.send('DELETE', person);

    expect(await Promise.all([here, token, elsewhere].map((api) => statusOf(api)))).toEqual([401, 401, 200]);
    await expect(accept(owner, pending)).rejects.toThrow('This link has been used');
    await expect(owner.patch(person, { workspaceId: second.id, role: 'viewer' })).rejects.toThrow(': 404 ');
  });

  test('cannot enter an account of another organisation by inviting it, or by a reset', async () => {
    const { email } = await join(await stack.newWorkspace(), 'ann');
    const invitation = ticketOf(await ours.invite(ours.first, 'ann', { email }));

    expect((await login(owner, { invitation, password: 'one of my own choice' })).status).toBe(400);
    await expect(owner.post('/password-resets', { email })).rejects.toThrow(': 403 ');
  });

  test("gives nobody another's name in a workspace", async () => {
    const second = await ours.addWorkspace();
    const [ann] = [await ours.join(ours.first, 'ann'), await ours.join(second, 'ann')];
    const add = (name) =>
      owner.patch(`${ours.path}/members/${ann.id}`, { workspaceId: second.id, role: 'member', name });

    await expect(add(undefined)).rejects.toThrow('409 The name ann belongs to');
    await add('annie');
    await expect(add('anna')).rejects.toThrow('400 name: is annie there');
  });

  test('stays if they are the last, even when two step down together', async () => {
    const stepDown = (api) => api.send('DELETE', `${ours.path}/owners/${api.id}`);
    expect(await detailOf(stepDown(owner))).toContain('is the last owner');
    const ann = await join(owner, 'ann', 'viewer');
    await owner.post(`${ours.path}/owners`, { userId: ann.id });

    const answers = await Promise.all([owner, ann].map(stepDown));

    expect(answers.map(({ status }) => status).sort()).toEqual([204, 409]);
  });

  test('keeps a workspace to sign in to, and their invitations end with their ownership', async () => {
    const ann = await join(owner, 'ann', 'viewer');
    await owner.post(`${ours.path}/owners`, { userId: ann.id });
    const invitation = await (await organisationOf(ann)).invite(ours.first, 'bob', { role: 'admin' });

    expect(await detailOf(owner.send('DELETE', `/members/${ann.id}`))).toContain('is an owner');
    await owner.send('DELETE', `${ours.path}/owners/${ann.id}`);

    await expect(accept(owner, invitation)).rejects.toThrow('This link has been used');
    expect(await statusOf(ann, `${ours.path}/members`)).toBe(403);
  });

  test("finds in the organisation's log a workspace that was made without naming the organisation", async () => {
    const { id, name } = await owner.post('/workspaces', { name: newName() });

    expect(await ours.list('audit')).toMatchObject([
      { action: 'Create a workspace', subjectId: id, subjectName: name },
    ]);
  });

  test("renames the organisation, which its own log records and no workspace's", async () => {
    await owner.patch(ours.path, { name: 'Acme & Sons' });

    expect((await owner.get('/organisations')).items).toMatchObject([{ name: 'Acme & Sons' }]);
    expect(await ours.list('audit')).toMatchObject([
      { action: 'Rename an organisation', subjectName: 'Acme & Sons' },
    ]);
    expect(await actionsAt(owner, '/audit')).toEqual([]);
  });
});

test('a renamed workspace answers to its former names, which no other can take', async () => {
  const [second, renamed] = [await ours.addWorkspace(), newName()];
  const rename = ({ id }, name) => owner.patch(`${ours.path}/workspaces/${id}`, { name });

  await rename(second, renamed);

  expect((await inWorkspace(owner, second.name).get('/me')).workspace).toMatchObject({
    id: second.id,
    name: renamed,
  });
  await expect(rename(ours.first, second.name)).rejects.toThrow(': 409 ');
  await expect(owner.post('/workspaces', { name: second.name })).rejects.toThrow(': 409 ');
  expect((await rename(second, second.name)).name).toBe(second.name);
  expect((await inWorkspace(owner, renamed).get('/me')).workspace.id).toBe(second.id);
});
