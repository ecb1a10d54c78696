import { randomUUID } from 'node:crypto';
import { Api } from '../support/api';
import { join, login, newEmail, newToken, PASSWORD, statusOf, ticketOf } from '../support/people';
import { sharedStack } from '../support/stack';
import { until } from '../support/until';
import { startWorkflow } from '../support/workflow';

const OTHER_PASSWORD = 'another made-up password';
const ASK = `
  ask: { kind: human, approvers: [Ann], next: wait }
  wait: { kind: gate, signal: go }`;

let stack, admin;
beforeAll(async () => (stack = await sharedStack()));
beforeEach(async () => (admin = await stack.newWorkspace({ isInstallAdmin: false })));

const remove = (api, path) => api.send('DELETE', path);
const invite = (api, name, email = newEmail(name), role = 'member') =>
  api.post('/invitations', { name, email, role });
const accept = (made, password = PASSWORD) => login(admin, { invitation: ticketOf(made), password });
const expire = (table, column, value) =>
  stack.sql(`UPDATE ${table} SET expires_at = now() - interval '1 second' WHERE ${column} = $1`, [value]);
const inWorkspace = (api, name, path = '/me') =>
  api.send('GET', path, undefined, { 'runtree-workspace': name });
const workspaceOf = async (api) => (await api.get('/me')).workspace;

/** Opens a stream. `ended` settles when the server has closed it. */
async function follow({ url, token }, path = '/changes') {
  const response = await fetch(`${url}/api/v1${path}`, { headers: { authorization: `Bearer ${token}` } });
  expect(response.status).toBe(200);
  return { ended: response.text().catch(() => 'cut') };
}

describe('a password', () => {
  test('is set by the first admin, who then signs in however the address and the accents are typed', async () => {
    const email = newEmail();
    await expect(admin.patch('/me', { email })).rejects.toThrow('400 password: is required');
    await expect(admin.patch('/me', { email, password: 'short' })).rejects.toThrow('at least 12 characters');
    await admin.patch('/me', { email, password: 'caf\u00e9 au lait, please' });

    const { api } = await login(admin, {
      email: ` ${email.toUpperCase()} `,
      password: 'cafe\u0301 au lait, please',
    });

    expect(await api.get('/me')).toMatchObject({ name: 'admin', email, role: 'admin' });
    const dump = await stack.dump();
    expect(['au lait', api.token, admin.token].filter((secret) => dump.includes(secret))).toEqual([]);
  });

  test('that is wrong gets the same answer as an unknown address', async () => {
    const { email } = await join(admin, 'ann');

    const wrong = await login(admin, { email, password: OTHER_PASSWORD });

    expect(wrong.status).toBe(401);
    expect((await login(admin, { email: newEmail(), password: PASSWORD })).body).toEqual(wrong.body);
  });

  test('changes only with the current one, which ends the other sessions and their streams', async () => {
    const ann = await join(admin, 'ann');
    const { api: elsewhere } = await login(admin, { email: ann.email, password: PASSWORD });
    const [stream, token] = [await follow(elsewhere), await newToken(ann)];
    const change = (currentPassword) => ann.patch('/me', { password: OTHER_PASSWORD, currentPassword });

    await expect(change(undefined)).rejects.toThrow('400 currentPassword: is required');
    await expect(change('a guess')).rejects.toThrow('400 currentPassword: is wrong');
    await change(PASSWORD);

    expect(await stream.ended).toBe('cut');
    expect(await Promise.all([ann, elsewhere, token].map((api) => statusOf(api)))).toEqual([200, 401, 200]);
    expect((await login(admin, { email: ann.email, password: PASSWORD })).status).toBe(401);
    expect((await login(admin, { email: ann.email, password: OTHER_PASSWORD })).status).toBe(201);
  });

  test("that is forgotten is reset by a link from the install's admin, once", async () => {
    const ann = await join(admin, 'ann');
    const { email } = ann;
    await expect(admin.post('/password-resets', { email })).rejects.toThrow("403 Only the install's admin");
    const replaced = ticketOf(await stack.admin.post('/password-resets', { email }));
    const reset = ticketOf(await stack.admin.post('/password-resets', { email }));
    const use = async (reset) => (await login(admin, { reset, password: OTHER_PASSWORD })).status;

    expect((await login(admin, { ticket: reset })).status).toBe(401);
    expect([await use(replaced), await use(reset), await use(reset)]).toEqual([401, 201, 401]);
    expect(await statusOf(ann)).toBe(401);
    expect((await login(admin, { email, password: OTHER_PASSWORD })).status).toBe(201);
  });

  test('is reset for a former member too, who then accepts an invitation with it', async () => {
    const { id, email } = await join(admin, 'ann');
    await remove(admin, `/members/${id}`);
    const reset = ticketOf(await stack.admin.post('/password-resets', { email }));

    const { body } = await login(admin, { reset, password: OTHER_PASSWORD });

    expect(body.detail).toContain('Your new password is set');
    expect((await accept(await invite(admin, 'ann', email), OTHER_PASSWORD)).status).toBe(201);
  });

  test('may be guessed ten times, even all at once and with a restart in between', async () => {
    const [ann, bob] = [await join(admin, 'ann'), await join(admin, 'bob')];
    const guess = () => login(admin, { email: ann.email, password: 'a guess' });

    const answers = await Promise.all(Array.from({ length: 14 }, guess));
    await stack.crash('api');
    await until('the API', () => statusOf(bob).catch(() => false));
    const right = await login(admin, { email: ann.email, password: PASSWORD });

    expect(answers.map(({ status }) => status).sort()).toEqual([
      ...Array(10).fill(401),
      ...Array(4).fill(429),
    ]);
    expect(right).toMatchObject({
      status: 429,
      body: { detail: expect.stringMatching(/again in 1[45] min/) },
    });
    expect(Number(right.headers.get('retry-after'))).toBeGreaterThan(800);
    expect((await login(admin, { email: bob.email, password: PASSWORD })).status).toBe(201);
    await expire('password_attempts', 'key', `account:${ann.email} 127.0.0.1`);
    expect((await login(admin, { email: ann.email, password: PASSWORD })).status).toBe(201);
  });
});

describe('an invitation', () => {
  test('works once, even for two who try together', async () => {
    const made = await invite(admin, 'Ann', newEmail(), 'viewer');

    const answers = await Promise.all([accept(made), accept(made, OTHER_PASSWORD)]);

    expect(answers.filter(({ status }) => status === 201)).toHaveLength(1);
    expect((await accept(made)).status).toBe(401);
    expect((await admin.get('/members')).items).toMatchObject([
      { name: 'admin' },
      { name: 'ann', role: 'viewer' },
    ]);
    expect((await admin.get('/invitations')).items).toEqual([]);
  });

  test('ends when it expires, is withdrawn or replaced, or its maker is no longer an admin', async () => {
    const boss = await join(admin, 'boss', 'admin');
    const made = [
      await invite(admin, 'a'),
      await invite(admin, 'b'),
      await invite(admin, 'c'),
      await invite(boss, 'd'),
    ];

    await expire('invitations', 'id', made[0].id);
    await remove(admin, `/invitations/${made[1].id}`);
    await invite(admin, 'c', made[2].email);
    await admin.patch(`/members/${boss.id}`, { role: 'member' });

    for (const each of made) expect([each.name, (await accept(each)).status]).toEqual([each.name, 401]);
    expect((await admin.get('/invitations')).items).toMatchObject([{ name: 'c' }]);
  });

  test("cannot give a name that is, was or looks like somebody else's", async () => {
    const [ann, bob] = [await join(admin, 'ann'), await join(admin, 'bob')];
    await remove(admin, `/members/${bob.id}`);
    await invite(admin, 'cy');

    for (const name of ['ann', 'ANN', 'bob', 'cy']) {
      await expect(invite(admin, name)).rejects.toThrow(': 409 ');
    }
    await expect(invite(admin, '\u0430nn', newEmail())).rejects.toThrow('400 name');
    await expect(invite(admin, 'anna', ann.email)).rejects.toThrow('a member already');
    await expect(invite(admin, 'rob', bob.email)).rejects.toThrow('only by that name');
    await expect(ann.patch('/me', { name: 'admin' })).rejects.toThrow('400 name: is not a known field');
    expect((await join(admin, 'bob', 'viewer', bob.email)).id).toBe(bob.id);
    expect(await statusOf(bob)).toBe(401);
  });
});

describe('a member', () => {
  test('decides what names them, and nobody else does', async () => {
    const owner = await stack.newWorkspace();
    const run = await startWorkflow(owner, ASK);
    const { id } = await run.at('ask');
    const decide = (api) => api.post(`/runs/${id}/decision`, { choice: 'approve' });
    const named = await join(owner, 'ann', 'viewer');

    await expect(decide(owner)).rejects.toThrow('403 Only Ann may decide');
    await expect(decide(named)).rejects.toThrow('403 This needs the role member');
    await owner.patch(`/members/${named.id}`, { role: 'member' });
    expect(await decide(named)).toMatchObject({ decidedBy: 'ann' });
  });

  test('who is removed loses sessions, tokens and open streams at once', async () => {
    const owner = await stack.newWorkspace();
    const run = await startWorkflow(owner, ASK);
    const ann = await join(owner, 'ann');
    const token = await newToken(ann);
    const streams = [await follow(ann), await follow(token, `/runs/${run.id}/events/stream`)];

    await remove(owner, `/members/${ann.id}`);

    expect([await statusOf(ann), await statusOf(token)]).toEqual([401, 401]);
    expect(await Promise.all(streams.map(({ ended }) => ended))).toEqual(['cut', 'cut']);
    expect((await login(owner, { email: ann.email, password: PASSWORD })).body.detail).toContain(
      'no workspace',
    );
  });

  test('who is the last admin stays one, even when two step down together', async () => {
    const { id } = await admin.get('/me');
    expect((await remove(admin, `/members/${id}`)).body.detail).toContain('is the last admin');
    const boss = await join(admin, 'boss', 'admin');

    const answers = await Promise.all([
      admin.send('PATCH', `/members/${id}`, { role: 'member' }),
      boss.send('PATCH', `/members/${boss.id}`, { role: 'member' }),
    ]);

    expect(answers.map(({ status }) => status).sort()).toEqual([200, 409]);
  });
});

describe('a token', () => {
  test("does no more than its own role, or its owner's of today", async () => {
    const boss = await join(admin, 'boss', 'admin');
    const tokens = [
      await newToken(boss, { role: 'admin' }),
      await newToken(boss),
      await newToken(boss, { role: 'viewer' }),
    ];
    const roles = () => Promise.all(tokens.map(async (token) => (await token.get('/me')).role));

    expect(await roles()).toEqual(['admin', 'member', 'viewer']);
    await admin.patch(`/members/${boss.id}`, { role: 'member' });
    expect(await roles()).toEqual(['member', 'member', 'viewer']);
    await expect(newToken(boss, { role: 'admin' })).rejects.toThrow('403 role: cannot be above your own');
  });

  test('makes no token, password, link or admin, and neither does a session that began with it', async () => {
    const token = await newToken(await stack.newWorkspace(), { role: 'admin' });
    const { api: session } = await login(admin, { token: token.token });
    const email = newEmail();

    for (const api of [token, session]) {
      await expect(invite(api, 'mine', email, 'admin')).rejects.toThrow('403 An API token cannot');
      await expect(api.patch(`/members/${randomUUID()}`, { role: 'admin' })).rejects.toThrow(
        '403 An API token cannot',
      );
      await expect(newToken(api)).rejects.toThrow('403 An API token cannot');
      await expect(api.patch('/me', { email, password: PASSWORD })).rejects.toThrow(
        '403 An API token cannot',
      );
      await expect(api.post('/password-resets', { email })).rejects.toThrow('403 An API token cannot');
      await expect(api.post('/workspaces', { name: 'more' })).rejects.toThrow('403 An API token cannot');
    }
  });

  test("of the install's admin has that power only with the role admin", async () => {
    const owner = await stack.newWorkspace();
    const isInstallAdmin = async (role) =>
      (await (await newToken(owner, { role })).get('/me')).isInstallAdmin;

    expect([await isInstallAdmin('admin'), await isInstallAdmin('member')]).toEqual([true, false]);
  });

  test('ends with its sessions when it expires or is revoked, by its owner or an admin', async () => {
    const [ann, bob] = [await join(admin, 'ann'), await join(admin, 'bob')];
    const tokens = [await newToken(ann), await newToken(ann), await newToken(ann)];
    const sessions = await Promise.all(tokens.map(async ({ token }) => (await login(admin, { token })).api));
    expect((await bob.get('/tokens')).items).toEqual([]);
    expect((await remove(bob, `/tokens/${tokens[0].id}`)).status).toBe(404);
    const listed = await admin.get('/tokens');

    await expire('tokens', 'id', tokens[0].id);
    await remove(ann, `/tokens/${tokens[1].id}`);
    await remove(admin, `/tokens/${tokens[2].id}`);

    expect(listed.items.map(({ owner }) => owner)).toEqual(['ann', 'ann', 'ann', 'admin']);
    expect(JSON.stringify(listed)).not.toContain('rt_');
    await expect(tokens[0].get('/me')).rejects.toThrow('401 This token expired');
    for (const api of [...tokens, ...sessions]) expect(await statusOf(api)).toBe(401);
  });
});

describe('with several workspaces', () => {
  test('a session moves between them, and a token stays in its own', async () => {
    const owner = await stack.newWorkspace();
    const { api: session } = await login(owner, { token: owner.token });
    const token = await newToken(owner, { role: 'admin' });
    const stream = await follow(session);
    await owner.post('/secrets', { name: 'FIRST', value: 'made-up-value' });
    const { id, name } = await owner.post('/workspaces', { name: `Team-${randomUUID().slice(0, 8)}` });

    await session.post(`/workspaces/${id}/switch`);

    expect(await workspaceOf(session)).toMatchObject({ id, name });
    expect((await session.get('/secrets')).items).toEqual([]);
    expect(await stream.ended).toBe('cut');
    expect((await inWorkspace(owner, name)).body.workspace.id).toBe(id);
    expect((await inWorkspace(token, name)).status).toBe(403);
    expect((await token.get('/workspaces')).items).toHaveLength(1);
    await expect(owner.post('/workspaces', { name })).rejects.toThrow(': 409 ');
    const boss = await join(owner, 'boss', 'admin');
    await expect(boss.post('/workspaces', { name: 'mine' })).rejects.toThrow('403 Only an owner');
  });

  test("one's admin gains nothing over a member's others", async () => {
    const other = await stack.newWorkspace();
    const ann = await join(other, 'ann', 'admin');
    const token = await newToken(ann);
    const made = await invite(admin, 'annie', ann.email, 'viewer');

    expect((await accept(made, OTHER_PASSWORD)).body.detail).toContain('password: is not the one of');
    const { api: here } = await accept(made);
    expect(await here.get('/me')).toMatchObject({ id: ann.id, name: 'annie', role: 'viewer' });
    expect((await inWorkspace(admin, (await workspaceOf(other)).name)).status).toBe(403);
    expect((await remove(admin, `/tokens/${token.id}`)).status).toBe(404);
    await expect(admin.patch('/me', { email: ann.email, password: PASSWORD })).rejects.toThrow('400 email');
    expect((await admin.get('/me')).email).toBeNull();

    await remove(admin, `/members/${ann.id}`);
    expect([await statusOf(here), await statusOf(ann), await statusOf(token)]).toEqual([401, 200, 200]);
  });
});

test('a session ends with its stream on sign-out, and after its time', async () => {
  const ann = await join(admin, 'ann');
  const { api: later } = await login(admin, { email: ann.email, password: PASSWORD });
  const stream = await follow(ann);

  await fetch(`${ann.url}/login`, { method: 'DELETE', headers: { authorization: `Bearer ${ann.token}` } });

  expect([await stream.ended, await statusOf(ann), await statusOf(later)]).toEqual(['cut', 401, 200]);
  await expire('sessions', 'user_id', ann.id);
  expect(await statusOf(later)).toBe(401);
});

test('the audit log has who did what, nothing that was refused, and no secret', async () => {
  const owner = await stack.newWorkspace();
  const ann = await join(owner, 'ann');
  const token = await newToken(ann, { name: 'nightly' });
  await owner.post('/secrets', { name: 'KEY', value: 'secret-value' });
  const run = await startWorkflow(token, ASK, { project: await owner.project(), title: 'Ship it' });
  await token.post(`/runs/${run.id}/signals/go`, { 'secret-name': 1 });
  const { id: askId } = await run.at('ask');
  await ann.post(`/runs/${askId}/decision`, { choice: 'approve', comment: 'secret-comment' });
  await ann.send('POST', '/secrets', { name: 'REFUSED', value: 'secret-value' });
  await ann.send('POST', `/runs/${randomUUID()}/cancel`);
  await ann.patch('/me', { password: 'secret-password', currentPassword: PASSWORD });
  await remove(owner, '/secrets/KEY');
  await remove(owner, `/members/${ann.id}`);

  const entries = (await owner.all('/audit?limit=5')).reverse();

  expect(entries).toMatchObject([
    {
      actor: 'admin',
      action: 'Invite someone',
      subjectName: 'ann',
      details: { email: ann.email, role: 'member' },
    },
    { actor: 'ann', action: 'Accept an invitation' },
    { actor: 'ann', action: 'Create an API token', subjectName: 'nightly' },
    { action: 'Store or replace a secret', subjectName: 'KEY', details: { name: null, value: null } },
    { actor: 'admin', action: 'Create a project' },
    { actor: 'ann', tokenName: 'nightly', action: expect.stringContaining('workflow') },
    { actor: 'ann', tokenName: 'nightly', subjectId: run.id, subjectName: 'Ship it' },
    { request: `POST /api/v1/runs/${run.id}/signals/go` },
    {
      actor: 'ann',
      tokenName: null,
      action: 'Decide a human run',
      subjectId: askId,
      details: { choice: 'approve' },
    },
    { actor: 'ann', action: 'Change an e-mail address or password' },
    { action: 'Remove a secret', subjectName: 'KEY' },
    { action: 'Remove a member', subjectName: 'ann' },
  ]);
  expect(entries.filter(({ isConfirmed }) => !isConfirmed)).toEqual([]);
  expect(JSON.stringify(entries)).not.toMatch(new RegExp(`secret-|rti?_|${PASSWORD}`));
  expect((await owner.get('/audit?actor=admin&search=SECRET')).items).toHaveLength(2);
  expect((await admin.get('/audit')).items).toEqual([]);
});

test("the machine's sign-in link works once", async () => {
  const ticket = ticketOf((await stack.cli(['sign-in-link', '--json'])).json());

  const answers = await Promise.all([login(admin, { ticket }), login(admin, { ticket })]);

  expect(answers.map(({ status }) => status).sort()).toEqual([201, 401]);
  const { token } = answers.find(({ status }) => status === 201).body;
  expect(await new Api(admin.url, token).get('/me')).toMatchObject({ name: 'admin', isInstallAdmin: true });
});
