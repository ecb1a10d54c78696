// The tests share one install, and each goes on from the settings that the last one left.
import { spawn } from 'node:child_process';
import { hash, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { join as joinPath } from 'node:path';
import { freePort } from '../../cli/stack/ports';
import { lockSignOn } from '../../store/sign-on';
import { openDatabase } from '../../store/database';
import { Api } from '../support/api';
import { CLI } from '../support/cli';
import { companyProxy, outsideServer } from '../support/company-proxy';
import { join, login, newEmail, newToken, PASSWORD, statusOf, ticketOf } from '../support/people';
import { Stack } from '../support/stack';
import { until } from '../support/until';
import { TEST_CERTIFICATE } from '../support/web-server';
import { button, expectAccessible, field, PHONE, press, shows, submit, useBrowser } from '../web/browser';
import { startProvider, Visit } from './provider';

const browser = useBrowser();
let stack, admin, provider, url, outside, proxy;

beforeAll(async () => {
  outside = await outsideServer('https');
  proxy = await companyProxy([outside]);
  const settings = {
    RUNTREE_WARM_SANDBOXES: '0',
    HTTPS_PROXY: proxy.url,
    NODE_EXTRA_CA_CERTS: TEST_CERTIFICATE,
  };
  stack = await new Stack(undefined, settings).up();
  ({ admin } = stack);
  ({ url } = admin);
  provider = await startProvider(url);
});
afterAll(async () => {
  provider?.stop();
  proxy?.close();
  outside?.close();
  await stack.destroy();
});

const map = (group, role, workspace = 'default') => admin.post('/sign-on/groups', { group, role, workspace });
const refusal = (status, text) => ({ status, detail: expect.stringContaining(text) });
const member = async (name) => (await admin.get('/members')).items.find((each) => each.name === name);
const sso = (args, options?) => stack.cli(['sign-on', ...args], options);

async function signOn(account, claims?, start?) {
  if (claims) await provider.set(account, claims);
  const visit = new Visit(url);
  return { ...(await visit.signOn(account, start)), visit, api: visit.api };
}

async function lapse(api) {
  const token = await newToken(api);
  await stack.sql('UPDATE users SET lapses_at = now() WHERE id = $1', [(await api.get('/me')).id]);
  return token;
}

async function atProvider(page, account) {
  await field(page, 'Account').fill(account);
  await press(page, 'Continue');
}

test('the admin sets the provider up in the browser, which checks it first', async () => {
  const { name, issuer, clientId, clientSecret } = provider.settings;
  const page = await browser.open(admin, '/settings/sign-on');
  await shows(page, `${url}/sign-in/callback`);
  await press(page, 'Set up single sign-on');
  const values = { Name: name, 'Client ID': clientId, 'Client secret': 'wrong' };
  await submit(page, 'Check and save', { ...values, Issuer: `${issuer}/elsewhere` });
  await shows(page, 'describes no OpenID provider');
  await submit(page, 'Check and save', { Issuer: `${issuer}/.well-known/openid-configuration` });
  await shows(page, "Acme ID does not accept Runtree's client ID or secret");
  expect((await admin.get('/sign-on')).provider).toBeNull();

  await submit(page, 'Check and save', { 'Client secret': clientSecret });
  await press(page, 'Map a group');
  await submit(page, 'Save', { Group: 'developers' });
  await shows(page, 'Member in default');
  await press(page, 'Check');
  await shows(page, 'Acme ID answers, and accepts the client.');
  await expectAccessible(page);

  const settings = await admin.get('/sign-on');
  expect(settings.provider).toMatchObject({ name, issuer, clientId, groupsClaim: 'groups' });
  const kept = JSON.stringify(settings) + (await stack.dump()) + stack.logs;
  expect(kept).not.toContain(clientSecret);
  expect(kept).not.toContain(Buffer.from(clientSecret).toString('hex'));
  expect((await admin.send('PATCH', '/sign-on', { issuer: `${issuer}/other` })).body).toMatchObject(
    refusal(400, 'clientSecret: is required'),
  );
});

test('a person in a mapped group signs in with Chromium, and arrives where they were going', async () => {
  await provider.set('ada', { email: 'ada@example.com', groups: ['developers'] });
  const page = await browser.visit(`${url}/runs?status=failed`, PHONE);
  await button(page, 'Sign in with Acme ID').waitFor();
  await expectAccessible(page);
  await press(page, 'Sign in with Acme ID');
  await press(page, 'Cancel');
  await shows(page, 'The sign-in was declined at Acme ID (The person said no)');
  await expectAccessible(page);

  await press(page, 'Try again with Acme ID');
  const back = page.waitForRequest(/sign-in\/callback/);
  await atProvider(page, 'ada');
  await page.waitForURL(`${url}/runs?status=failed`);
  expect(await member('ada')).toMatchObject({ role: 'member', isFromGroup: true, email: 'ada@example.com' });
  expect((await admin.get('/audit?actor=ada')).items).toMatchObject([
    { action: 'Sign in with single sign-on', channel: 'web' },
    { action: 'Get a role from a group', details: { role: 'member', group: 'developers' } },
  ]);

  await page.goto((await back).url());
  await shows(page, 'This sign-in has been used, has expired or began in another browser.');
});

test('someone in no mapped group is told so, and gets no account', async () => {
  const before = await admin.get('/sign-on/accounts');
  expect(await signOn('sam', { groups: ['sales'] })).toMatchObject(
    refusal(403, 'has a role in a workspace here: sales.'),
  );
  expect(await signOn('sam', {})).toMatchObject(refusal(403, 'sent no groups in the claim "groups"'));
  expect(await admin.get('/sign-on/accounts')).toEqual(before);
});

test('an answer works once, in the browser that asked, and at any API', async () => {
  const visit = new Visit(url);
  const query = await visit.leave('ada');
  const other = new Visit(url);
  await other.leave('ada');
  expect(await other.finish(query)).toMatchObject(refusal(401, 'began in another browser'));

  const { databaseUrl, temporalAddress } = stack.record;
  const RUNTREE_PORT = String(await freePort());
  const env = {
    ...stack.env,
    RUNTREE_PORT,
    RUNTREE_PUBLIC_URL: url,
    DATABASE_URL: databaseUrl,
    TEMPORAL_ADDRESS: temporalAddress,
  };
  const second = spawn(process.execPath, [CLI, 'api'], { env, stdio: 'ignore' });
  const copy = Object.assign(new Visit(url), { cookies: new Map(visit.cookies) });
  try {
    await until('the second API', async () => (await fetch(`http://127.0.0.1:${RUNTREE_PORT}/healthz`)).ok);
    expect(await visit.finish(query, `http://127.0.0.1:${RUNTREE_PORT}`)).toEqual({
      status: 200,
      question: null,
    });
  } finally {
    second.kill('SIGKILL');
    await once(second, 'close');
  }
  expect((await visit.api.get('/me')).name).toBe('ada');
  expect(await copy.finish(query)).toMatchObject(refusal(409, 'has expired or has been used'));

  const elsewhere = await new Visit('http://localhost').post('/session/sign-on', {}, url);
  expect(elsewhere).toMatchObject(refusal(409, `works only at ${url}`));
});

test('a provider that fails gives a clear error, and nobody loses a session or a role', async () => {
  const { api } = await signOn('ada');
  const visit = new Visit(url);
  const query = await visit.leave('ada');
  await provider.tell({ isDown: true });
  expect(await visit.finish(query)).toMatchObject(refusal(409, 'Acme ID does not answer'));
  const page = await browser.visit(`${url}/sign-in`);
  await press(page, 'Sign in with Acme ID');
  await shows(page, 'Acme ID does not answer');
  expect((await sso(['check'])).stderr).toContain('Acme ID does not answer');

  await provider.tell({ isDown: false, failingPath: '/me' });
  expect(await signOn('ada')).toMatchObject(refusal(409, 'does not answer (status 503)'));
  await provider.tell({ failingPath: null });
  await provider.set(
    'ada',
    { _claim_names: { groups: 'src1' }, _claim_sources: { src1: { endpoint: url } } },
    'id_token',
  );
  expect(await signOn('ada')).toMatchObject(refusal(403, 'so many groups'));

  await provider.tell({ codeSeconds: 1 });
  const late = await visit.leave('ada');
  const expiry = Date.now() + 1000;
  await provider.tell({ codeSeconds: null });
  await until('the code to expire', () => Date.now() > expiry);
  expect(await visit.finish(late)).toMatchObject(
    refusal(409, 'has expired or has been used. Sign in again.'),
  );

  const clientSecret = randomUUID();
  await provider.tell({ clientSecret });
  expect(await signOn('ada')).toMatchObject(refusal(409, "does not accept Runtree's client ID or secret"));
  expect((await sso(['set', '--new-secret'], { input: `${clientSecret}\r\n` })).code).toBe(0);
  expect(await api.get('/me')).toMatchObject({ name: 'ada', role: 'member' });

  await provider.set('ada', { email: 'ada@example.com', groups: ['developers'] }, 'id_token');
  expect((await (await signOn('ada')).api.get('/me')).role).toBe('member');
});

test('leaving a group takes what it gave, and not what an admin gave', async () => {
  await admin.post('/workspaces', { name: 'lab' });
  expect((await sso(['map', 'leads', 'admin'])).stdout).toContain('is now admin in default');
  expect((await sso(['map', 'leads', 'owner'])).stdout).toContain('owner of the organisation');
  await map('leads', 'member', 'lab');
  expect((await sso(['groups'])).stdout).toMatch(/leads +member in lab/);
  const mapped = await admin.get('/audit?search=leads');
  expect(mapped.items).toMatchObject([{ action: 'Map a group', details: { role: 'admin' } }]);
  const rolesOf = async ({ api }) => ({
    ...Object.fromEntries((await api.get('/workspaces')).items.map(({ name, role }) => [name, role])),
    isOwner: (await api.get('/organisations')).items[0].isOwner,
  });

  const first = await signOn('bob', { email: 'bob@example.com', groups: ['developers'] });
  await admin.patch(`/members/${(await member('bob')).id}`, { role: 'viewer' });
  expect(await rolesOf(await signOn('bob', { groups: ['leads'] }))).toEqual({
    default: 'admin',
    lab: 'member',
    isOwner: true,
  });
  const inLab = await first.api.send('POST', '/tokens', { name: 'ci' }, { 'runtree-workspace': 'lab' });
  const token = await newToken(first.api, { role: 'admin' });
  const { id, workspace } = await first.api.get('/me');
  await first.api.post(`/organisations/${workspace.organisationId}/owners`, { userId: id });
  expect((await first.api.send('PATCH', `/members/${id}`, { role: 'admin' })).body).toMatchObject(
    refusal(409, 'only another admin can change it'),
  );

  await signOn('bob', { groups: [] });
  expect(await rolesOf(first)).toEqual({ default: 'viewer', isOwner: false });
  expect((await token.get('/me')).role).toBe('viewer');
  expect(await statusOf(new Api(url, inLab.body.token))).toBe(401);

  await signOn('bob', { groups: ['leads'] });
  expect((await sso(['unmap', 'leads'])).code).toBe(0);
  expect(await rolesOf(first)).toEqual({ default: 'viewer', isOwner: false });

  const cy = await signOn('cy', { email: 'cy@example.com', groups: ['developers'] });
  expect(await signOn('cy', { groups: [] })).toMatchObject(refusal(403, 'sent no groups'));
  expect([await member('cy'), await statusOf(cy.api)]).toEqual([undefined, 401]);

  await signOn('bob', { groups: ['developers'] });
  await admin.send('DELETE', `/members/${(await member('bob')).id}`);
  await map('developers', 'member');
  expect(await member('bob')).toBeUndefined();
});

test('a mistyped groups claim takes no role and no token, until it has worked for somebody', async () => {
  const kim = await signOn('kim', { email: 'kim@example.com', groups: ['developers'] });
  const token = await newToken(kim.api);

  for (const groupsClaim of ['grops', 'email']) {
    await admin.patch('/sign-on', { groupsClaim });
    expect(await signOn('kim')).toMatchObject(refusal(403, 'Your roles are kept'));
  }
  expect((await token.get('/me')).role).toBe('member');

  await admin.patch('/sign-on', { groupsClaim: 'groups' });
  await signOn('ada');
  expect(await signOn('kim', { groups: [] })).toMatchObject(refusal(403, 'Ask an admin for a group'));
  expect(await statusOf(token)).toBe(401);
});

test('a new member gets no name that is, was or will be another’s', async () => {
  await admin.post('/invitations', { name: 'cy-2', email: newEmail() });
  const { api } = await signOn('another cy', { email: 'cy@example.org', groups: ['developers'] });
  expect((await api.get('/me')).name).toBe('cy-3');
  expect((await (await signOn('cy', { groups: ['developers'] })).api.get('/me')).name).toBe('cy');
});

test('a session lasts a day, and tokens pause when their owner stops signing on', async () => {
  const { api } = await signOn('ada');
  const { id } = await api.get('/me');
  const [{ hours, days }] = await stack.sql(
    `SELECT round(extract(epoch FROM max(expires_at) - now()) / 3600)::int AS hours,
            round(extract(epoch FROM max(lapses_at) - now()) / 86400)::int AS days
     FROM sessions JOIN users ON users.id = user_id WHERE user_id = $1`,
    [id],
  );
  expect({ hours, days }).toEqual({ hours: 24, days: 30 });
  expect((await api.send('PATCH', '/me', { password: PASSWORD })).status).toBe(403);

  const token = await lapse(api);
  expect((await token.send('GET', '/me')).body).toMatchObject(
    refusal(401, 'has not used single sign-on for too long'),
  );
  await signOn('ada');
  expect(await statusOf(token)).toBe(200);
});

test('an address links no account, but its password does', async () => {
  const dee = await join(admin, 'dee', 'viewer');
  const claims = { email: dee.email, email_verified: true, groups: ['developers'] };
  const { question, visit } = await signOn('stranger', claims);
  expect([question.email, visit.api.token]).toEqual([dee.email, undefined]);
  expect(await visit.post('/session', { signOn: question.signOn })).toEqual({ status: 204 });
  expect(await visit.api.get('/me')).toMatchObject({ email: null, name: expect.stringMatching(/^dee\./) });
  expect(await visit.post('/session', { signOn: question.signOn })).toMatchObject(
    refusal(401, 'has been used'),
  );

  await provider.set('dee', claims);
  const page = await browser.visit(`${url}/sign-in`);
  await press(page, 'Sign in with Acme ID');
  await atProvider(page, 'dee');
  await field(page, 'Its Runtree password').fill('not the password');
  await press(page, 'Link and sign in');
  await shows(page, `not the one of ${dee.email}`);
  await expectAccessible(page);
  await field(page, 'Its Runtree password').fill(PASSWORD);
  await press(page, 'Link and sign in');
  await page.waitForURL(`${url}/today`);

  const moved = await signOn('dee', { email: newEmail(), groups: ['developers'] });
  expect(await moved.api.get('/me')).toMatchObject({ id: dee.id, role: 'member', isLinked: true });
  expect(await statusOf(dee)).toBe(401);
  expect((await login(admin, { email: dee.email, password: PASSWORD })).body).toMatchObject(
    refusal(403, 'role from a group'),
  );
});

test('someone who is signed in links their account with their password, to a person who has none', async () => {
  const eve = await join(admin, 'eve');
  const visit = new Visit(url);
  await visit.post('/session', { email: eve.email, password: PASSWORD });
  expect(await visit.post('/api/v1/session/link', { password: 'wrong' })).toMatchObject(
    refusal(400, 'is wrong'),
  );
  expect(await visit.link('ada', PASSWORD)).toMatchObject(refusal(409, 'linked to another Runtree account'));
  await visit.link('eve', PASSWORD);
  expect((await (await signOn('eve')).api.get('/me')).id).toBe(eve.id);
  expect((await login(admin, { email: eve.email, password: PASSWORD })).status).toBe(201);

  const byToken = new Visit(url);
  await byToken.post('/session', { token: (await newToken(eve)).token });
  expect(await byToken.post('/api/v1/session/link', {})).toMatchObject(refusal(403, 'An API token cannot'));
});

test('an invitation is accepted through sign-on, but opens no account that exists', async () => {
  const invite = (name, email) => admin.post('/invitations', { name, email, role: 'viewer' });
  const page = await browser.visit((await invite('fay', 'fay@example.com')).link);
  await press(page, 'Join with Acme ID');
  await atProvider(page, 'fay');
  await page.waitForURL(`${url}/today`);
  expect(await member('fay')).toMatchObject({ email: 'fay@example.com', role: 'viewer', isFromGroup: false });

  const gus = await join(admin, 'gus');
  await admin.send('DELETE', `/members/${gus.id}`);
  const invitation = ticketOf(await invite('gus', gus.email));
  expect(await signOn('ada', undefined, { invitation })).toMatchObject(
    refusal(409, `is for the account ${gus.email}`),
  );
  expect((await signOn('not gus', {}, { invitation })).question.email).toBe(gus.email);
});

test('the CLI signs in with a code from a browser, which no other CLI can use', async () => {
  const env = { RUNTREE_HOME: joinPath(stack.home, 'laptop') };
  const child = spawn(process.execPath, [CLI, 'login', '--url', url], { env });
  let printed = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (printed += chunk));
  const closed = once(child, 'close');
  try {
    const page = await browser.visit(await until('the address', () => /http\S+=\w{64}/.exec(printed)?.[0]));
    await press(page, 'Sign in with Acme ID');
    await atProvider(page, 'ada');
    await press(page, 'Show the code');
    const code = await page.getByText(/^rtc_/).innerText();
    await expectAccessible(page);

    const other = await stack.cli(['login', '--url', url], { env, input: code });
    expect(other.stderr).toContain('is for another sign-in');
    child.stdin.write(` ${code}\n`);
    await closed;
  } finally {
    child.kill();
  }
  expect(printed).toContain('Signed in as ada, member in default, for 24 hours.');
  expect((await stack.cli(['whoami', '--json'], { env })).json().name).toBe('ada');
});

test("a CLI's code works once, and gives no more than the browser's session has", async () => {
  const visit = new Visit(url);
  await visit.post('/session', { token: (await newToken(admin, { role: 'viewer' })).token });
  const { code } = await visit.post('/api/v1/session/cli-code', { challenge: hash('sha256', 'verifier') });
  const { api, body } = await login(admin, { code, verifier: 'verifier' });
  expect(await api.get('/me')).toMatchObject({ role: 'viewer', ownsAccount: false });
  const [{ expires_at }] = await stack.sql('SELECT expires_at FROM sessions WHERE hash = $1', [
    hash('sha256', visit.api.token),
  ]);
  expect(body.expiresAt).toBe(expires_at.toISOString());
  expect((await login(admin, { code, verifier: 'verifier' })).status).toBe(401);
});

test('a wrong secret is refused without the lock that sign-ins share', async () => {
  const db = openDatabase(stack.record.databaseUrl);
  const wrong = [{ email: newEmail() }, { reset: 'x' }, { invitation: 'x' }, { signOn: 'x' }]
    .map((given) => ({ ...given, password: PASSWORD }))
    .concat({ token: 'x' }, { ticket: 'x' }, { code: 'x', verifier: 'x' });
  let answers;
  await db
    .$transaction(async (tx) => {
      await lockSignOn(tx);
      void Promise.all(wrong.map((given) => login(admin, given))).then((all) => (answers = all));
      // Postgres ends a transaction that is idle.
      await until('the refusals', async () => (await tx.$queryRaw`SELECT 1`) && answers, 30);
    })
    .finally(() => db.$disconnect());
  expect(answers.map(({ status }) => status)).toEqual(wrong.map(() => 401));
});

test('passwords are turned off only from a sign-on, and the server turns them on again', async () => {
  const hal = await join(admin, 'hal');
  const token = await newToken(hal);
  const reset = ticketOf(await admin.post('/password-resets', { email: hal.email }));
  const invitation = ticketOf(await admin.post('/invitations', { name: 'ivy', email: newEmail() }));
  expect((await sso(['passwords', 'off'])).stderr).toContain('Sign in with Acme ID yourself first');

  const page = await browser.open(admin, '/settings/sign-on');
  await press(page, 'Link your account to Acme ID');
  await atProvider(page, 'root');
  await press(page, 'Turn passwords off');
  await submit(page, 'Turn off');
  await shows(page, 'Passwords are off');

  expect((await sso(['passwords', 'on'])).stdout).toContain('Passwords are on.');
  await (await signOn('root')).api.post('/sign-on/passwords/off');

  expect([await statusOf(hal), await statusOf(token)]).toEqual([401, 200]);
  const off = refusal(403, 'Passwords are turned off');
  const { question } = await signOn('hal', { email: hal.email });
  for (const given of [{ email: hal.email }, { reset }, { invitation }, { signOn: question.signOn }]) {
    expect((await login(admin, { ...given, password: PASSWORD })).body).toMatchObject(off);
  }
  expect((await admin.send('POST', '/password-resets', { email: hal.email })).body).toMatchObject(off);
  expect((await admin.send('PATCH', '/me', { email: newEmail(), password: PASSWORD })).body).toMatchObject(
    off,
  );
  expect((await stack.cli(['login', hal.email])).stderr).toContain('Passwords are turned off');
  expect((await sso(['remove'])).stderr).toContain('Turn passwords on before');
  expect((await sso(['unlink', 'admin'])).stderr).toContain('Turn passwords on before');

  const { link } = (await sso(['link', 'hal', '--json'])).json();
  const hals = await browser.visit(link);
  await press(hals, 'Continue with Acme ID');
  await atProvider(hals, 'hal');
  await hals.waitForURL(`${url}/today`);
  expect((await (await signOn('hal')).api.get('/me')).id).toBe(hal.id);
  expect(await new Visit(url).post('/session/sign-on', { link: ticketOf({ link }) })).toMatchObject({
    status: 401,
  });

  const env = { RUNTREE_HOME: joinPath(stack.home, 'elsewhere'), DATABASE_URL: stack.record.databaseUrl };
  const restored = (await sso(['restore-passwords', '--json'], { env })).json();
  expect((await (await login(admin, { ticket: ticketOf(restored) })).api.get('/me')).isInstallAdmin).toBe(
    true,
  );
  expect((await login(admin, { email: hal.email, password: PASSWORD })).status).toBe(201);
  expect((await login(admin, { reset, password: PASSWORD })).status).toBe(401);
  expect((await admin.get('/audit?search=passwords&limit=2')).items).toMatchObject([
    { action: 'Turn passwords on', actor: 'the server' },
    { action: 'Turn passwords off', actor: 'admin' },
  ]);
});

test('another issuer, over HTTPS and through a proxy, inherits no account and gives old groups nothing', async () => {
  const { api } = await signOn('ada');
  const [{ id }, token] = [await api.get('/me'), await newToken(api)];
  const next = await startProvider(url, outside.url);
  outside.target = next.url;
  async function signOnAtNext(start) {
    const visit = new Visit(url);
    const departure = await visit.post('/session/sign-on', start);
    // Only the proxy reaches the provider's HTTPS address.
    const direct = { ...departure, url: departure.url?.replace(outside.url, next.url) };
    return { ...(await visit.finish(await visit.atProvider(direct, 'ada'))), api: visit.api };
  }
  const workspacesOfAda = async () =>
    (await stack.sql('SELECT role FROM members WHERE user_id = $1 AND removed_at IS NULL', [id])).length;

  try {
    await admin.patch('/sign-on', { name: '127.0.0.1' });
    const changed = await admin.patch('/sign-on', { ...next.settings, name: undefined });
    expect(changed.provider).toMatchObject({ issuer: outside.url, name: '127.0.0.2' });
    await map('developers', 'admin', 'lab');
    expect([await statusOf(api), await statusOf(token), await workspacesOfAda()]).toEqual([401, 200, 1]);

    await next.set('ada', { email: 'ada@example.com', groups: ['developers'] });
    expect((await signOnAtNext({})).question.email).toBe('ada@example.com');
    const linked = await signOnAtNext({ link: ticketOf(await admin.post(`/sign-on/accounts/${id}/link`)) });
    expect([(await linked.api.get('/me')).id, await workspacesOfAda()]).toEqual([id, 2]);
  } finally {
    next.stop();
  }
  await provider.tell({ clientSecret: provider.settings.clientSecret });
  await admin.patch('/sign-on', provider.settings);
  await signOn('ada', undefined, { link: ticketOf(await admin.post(`/sign-on/accounts/${id}/link`)) });
});

test('unlinking an account, or removing the provider, ends its sessions and what its groups gave', async () => {
  const [ada, cy, eve] = [await signOn('ada'), await signOn('cy'), await signOn('eve')];
  expect((await sso([])).stdout).toMatch(/Redirect address +http\S+callback\n[^]*Passwords +on/);
  expect((await sso(['accounts'])).stdout).toMatch(/cy@example.com +yes +developers/);
  expect((await sso(['unlink', 'cy@example.com'])).stdout).toContain('Unlinked cy.');
  expect([await member('cy'), await statusOf(cy.api), await statusOf(ada.api)]).toEqual([
    undefined,
    401,
    200,
  ]);

  const hal = (await signOn('hal')).api;
  const { email } = await hal.get('/me');
  const [hals, fays, eves] = [
    await lapse(hal),
    await lapse((await signOn('fay')).api),
    await newToken(eve.api),
  ];
  expect((await sso(['unlink', 'hal'])).code).toBe(0);
  expect([await statusOf(hals), (await login(admin, { email, password: PASSWORD })).status]).toEqual([
    401, 401,
  ]);

  expect((await sso(['remove'])).code).toBe(0);
  expect([await statusOf(fays), await statusOf(eves)]).toEqual([401, 200]);
  expect([await member('ada'), await statusOf(eve.api)]).toEqual([undefined, 401]);
  expect([(await member('dee')).role, (await member('eve')).role]).toEqual(['viewer', 'member']);
});

test('the steps that need no sign-in are limited in size and rate', async () => {
  const visit = new Visit(url);
  expect((await visit.finish('x'.repeat(200_000))).status).toBe(413);
  await until('the limit', async () => {
    const answers = await Promise.all(Array.from({ length: 20 }, () => visit.finish('')));
    return answers.some(({ status }) => status === 429);
  });
  expect(await visit.post('/session/sign-on', {})).toMatchObject(refusal(429, 'Too many sign-ins'));
});
