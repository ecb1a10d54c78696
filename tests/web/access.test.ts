import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect, createServer as createTcpServer } from 'node:net';
import { pipeline } from 'node:stream';
import { bash, say, scriptedModel } from '../support/model';
import { sharedStack } from '../support/stack';
import { choose, expectAccessible, field, press, shows, useBrowser } from './browser';

const { visit, open } = useBrowser();
let stack, api;
beforeAll(async () => (stack = await sharedStack()));
beforeEach(async () => (api = await stack.newWorkspace()));

/** Another site on loopback, which notes what it is asked for. */
async function otherSite() {
  const asked = [];
  const server = createServer(({ url }, response) => {
    asked.push(url);
    response.writeHead(200, { 'content-type': 'text/html' }).end('<body>Another site</body>');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  return {
    asked,
    port,
    url: `http://127.0.0.1:${port}`,
    [Symbol.dispose]: () => server.close().closeAllConnections(),
  };
}

test('the printed link signs in, with a cookie that holds no token and that scripts cannot read', async () => {
  const page = await visit(/\S+\/sign-in#\S+/.exec(stack.printed)[0]);
  await page.getByRole('heading', { name: 'Today' }).waitFor();

  const sessionCookies = async () =>
    (await page.context().cookies()).filter(({ path }) => path === '/api/v1');
  const [cookie] = await sessionCookies();
  expect(page.url()).toBe(`${stack.record.url}/today`);
  expect(cookie).toMatchObject({ httpOnly: true, sameSite: 'Strict' });
  expect(cookie.value).not.toContain(stack.admin.token);

  await press(page, 'Sign out');
  await shows(page, 'Sign in to Runtree');
  expect(await sessionCookies()).toEqual([]);
});

test('a visitor is asked for a token, is told of a wrong one, and then gets the page that they came for', async () => {
  const page = await visit(`${api.url}/tasks?status=failed`);
  await press(page, 'Use a token');
  await field(page, 'Token').fill('wrong');
  await press(page, 'Sign in');
  await shows(page, 'This token is not valid');
  await expectAccessible(page);

  await field(page, 'Token').fill(` ${api.token} `);
  await page.keyboard.press('Enter');
  await shows(page, 'No task matches');
  expect(page.url()).toBe(`${api.url}/tasks?status=failed`);

  await page.context().clearCookies();
  await page.goto('/sign-in#cut-short');
  await shows(page, 'This link has been used, has expired or is incomplete');
});

test.each(['127.0.0.1', 'localhost'])('a page on another port of %s cannot use the cookie', async (host) => {
  using site = await otherSite();
  const page = await open(api, '/runs');
  await page.goto(`http://${host}:${site.port}`);
  const url = `${api.url}/api/v1/secrets`;

  const withHeader = await page.evaluate(async (url) => {
    const request = { method: 'POST', credentials: 'include', body: '{"name":"PLANTED","value":"x"}' };
    await fetch(url, { ...request, mode: 'no-cors' }).catch(() => {});
    return fetch(url, { ...request, headers: { 'Runtree-Channel': 'web' } }).then(
      () => 'sent',
      () => 'blocked',
    );
  }, url);
  const answer = page.waitForResponse(url);
  await page.evaluate((url) => {
    document.body.innerHTML = `<form method="post" enctype="text/plain" action="${url}">
      <input name='{"name":"PLANTED","value":"' value='"}'></form>`;
    document.forms[0].submit();
  }, url);

  expect(withHeader).toBe('blocked');
  expect((await answer).status()).toBe(host === 'localhost' ? 401 : 403);
  expect((await api.get('/secrets')).items).toEqual([]);
});

test("an agent's HTML, script links and images stay text, under a strict policy", async () => {
  using site = await otherSite();
  const html = `<img src="${site.url}/html" onerror="window.ran=1"><script>window.ran=1</script>`;
  const message = `${html}\n\n[click](javascript:window.ran=1) ![chart](${site.url}/markdown) [manual](${site.url}/manual) **bold**`;
  await using model = await scriptedModel(api, [bash(`echo '${html}' | tee '<b>.html'`), say(message)]);
  const run = await api.start('Go', { agent: 'claude', title: html });
  const page = await open(api, `/runs/${run.id}`);
  const log = page.getByRole('log');
  await run.finished();
  await choose(page, 'Verbose');
  await shows(log, '[image: chart]');

  expect(model.requests).not.toEqual([]);
  expect(await page.getByRole('heading', { level: 1 }).innerText()).toBe(html);
  expect(await log.locator('[data-event=result]').innerText()).toContain(html);
  expect(await log.locator('strong').allInnerTexts()).toEqual(['bold']);
  expect(await log.getByRole('link').allInnerTexts()).toEqual(['manual']);
  await log.getByText('click').click();
  expect(await page.locator('main :is(img, script)').count()).toBe(0);
  await choose(page, 'Changes');
  await shows(page.locator('.diff'), html);
  await shows(page, '<b>.html');

  expect(await page.evaluate(() => window.ran)).toBeUndefined();
  expect(site.asked).toEqual([]);
  const policy = (await fetch(page.url())).headers.get('content-security-policy');
  expect(policy).toMatch(/default-src 'none';script-src 'self';.*img-src 'self';.*frame-ancestors 'none'/);
  expect(policy).not.toContain('unsafe');
});

test('a page says when it has lost the server, and catches up when that is back', async () => {
  const sockets = new Set();
  let isUp = true;
  const line = createTcpServer((client) => {
    if (!isUp) return client.destroy();
    sockets.add(client);
    pipeline(client, connect(new URL(api.url).port, '127.0.0.1'), client, () => {});
  }).unref();
  await once(line.listen(0, '127.0.0.1'), 'listening');
  const page = await open({ url: `http://127.0.0.1:${line.address().port}`, token: api.token }, '/tasks');
  await shows(page, 'No tasks yet');

  isUp = false;
  for (const socket of sockets) socket.destroy();
  await shows(page, 'Reconnecting');
  await api.task('true', { title: 'Made meanwhile' });
  isUp = true;

  await shows(page, 'Made meanwhile');
  expect(await page.getByText('Reconnecting').count()).toBe(0);
  line.close();
});

test("another workspace's run and a wrong address are not found", async () => {
  const foreign = await (await stack.newWorkspace()).start('true');
  const page = await open(api, `/runs/${foreign.id}`);
  await shows(page, `There is no run ${foreign.id} in this workspace.`);
  await page.goto('/settings/nothing');
  await shows(page, 'There is no such page');
});
