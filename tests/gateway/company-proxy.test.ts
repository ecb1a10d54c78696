import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { PACKAGE_ROOT } from '../../server/settings';
import { receiver } from '../support/channels';
import { SONNET } from '../support/claude';
import { companyProxy, outsideServer } from '../support/company-proxy';
import { joinStack } from '../support/machine';
import { bash, say, scriptedModel } from '../support/model';
import { fakeSlack, GENERAL, MENTION } from '../support/slack';
import { Stack } from '../support/stack';
import { until } from '../support/until';
import { TEST_CERTIFICATE, webServer } from '../support/web-server';

let secure, plain, model, temporal, exempt, proxy, service, stack, api;
beforeAll(async () => {
  [secure, plain, model] = await Promise.all(
    ['https', 'http', 'https'].map((scheme) => outsideServer(scheme)),
  );
  temporal = await outsideServer('https', ['h2']);
  exempt = await webServer('http', () => 'direct\n');
  service = await receiver(() => [200, '"outside"\n']);
  secure.target = plain.target = service.url;
  proxy = await companyProxy([secure, plain, model, temporal]);
  stack = new Stack(undefined, {
    https_proxy: proxy.url,
    HTTP_PROXY: proxy.url,
    NO_PROXY: `.corp.example, ${exempt.host}`,
    NODE_EXTRA_CA_CERTS: TEST_CERTIFICATE,
  });
  await stack.up();
});
beforeEach(async () => (api = await stack.newWorkspace()));
afterAll(async () => {
  await stack.destroy();
  for (const server of [proxy, secure, plain, model, temporal]) server.close();
  await Promise.all([exempt, service].map((server) => server[Symbol.asyncDispose]()));
});

test('an agent reaches its model through the proxy, whose login stays out of the sandbox', async () => {
  await using scripted = await scriptedModel(api, [bash('env'), say('Done')]);
  model.target = scripted.url;
  await api.post('/secrets', { name: 'ANTHROPIC_API_KEY', value: scripted.key, baseUrl: model.url });

  const run = await api.start('Do it', SONNET);

  expect(await run.finished()).toMatchObject({ output: 'Done', usage: { calls: 2 } });
  expect(scripted.calls.at(-1).headers.host).toBe(model.host);
  expect(scripted.calls.at(-1).body).toContain('HTTPS_PROXY=');
  expect(JSON.stringify(scripted.calls)).not.toContain(proxy.password);
});

test('a sandbox reaches its allowed hosts through the proxy, those in NO_PROXY directly, and no others', async () => {
  await using blocked = await webServer('https');
  const project = await api.project(undefined, {
    allowedHosts: [secure, plain, exempt, blocked].map(({ host }) => host),
  });
  const reached = model.connections;

  const script = [secure, plain, exempt, model, blocked].map(
    ({ url }) => `curl --silent --fail --cacert $NODE_EXTRA_CA_CERTS ${url} || echo refused`,
  );
  const run = await api.start(script.join('\n'), { project });

  expect(await run.output()).toEqual(['"outside"', '"outside"', 'direct', 'refused', 'refused']);
  expect(model.connections).toBe(reached);
  expect(await run.texts('notice')).toEqual([
    expect.stringContaining(`refused a connection to ${model.host}. Its address is private`),
    expect.stringMatching(`could not reach ${blocked.host} through the proxy .* answered 403`),
  ]);
});

test("channels send through the proxy, and only the install's admin's reach a private address", async () => {
  await using blocked = await webServer('https');
  const tryChannel = async (url) => {
    const { id } = await api.post('/channels', { name: url, kind: 'slack', credentials: { url } });
    return { id, ...(await api.post(`/channels/${id}/test`)) };
  };

  const { id, error } = await tryChannel(`${secure.url}/chat`);

  expect([error, (await tryChannel(`${plain.url}/chat`)).error]).toEqual([null, null]);
  expect((await tryChannel(blocked.url)).error).toContain('403');
  await stack.sql('UPDATE channels SET may_reach_private = false WHERE id = $1', [id]);
  expect((await api.post(`/channels/${id}/test`)).error).toContain('is a private address');
  expect(service.taken('/chat')).toHaveLength(2);
});

test("a Slack app's connection goes through the proxy too", async () => {
  await using slack = await fakeSlack();
  model.target = slack.url;
  slack.url = model.url;

  const { id } = await api.post('/channels', { name: 'team', ...slack.channel() });

  expect((await slack.say('U0ADA', `${MENTION} help`, GENERAL, "chat's id")).words).toContain(GENERAL);
  await api.send('DELETE', `/channels/${id}`);
});

test('a forge is called through the proxy', async () => {
  const connection = { kind: 'gitea', apiUrl: secure.url, token: 'made-up' };
  const script = `const { ForgeHttp } = require('./integrations/forges/http.ts');
    new ForgeHttp(${JSON.stringify(connection)}).get(require('zod').string(), '/user').then(console.log)`;

  const { stdout } = await promisify(execFile)(process.execPath, ['--import', 'tsx', '-e', script], {
    cwd: PACKAGE_ROOT,
    env: stack.env,
  });

  expect(stdout).toBe('outside\n');
  expect(service.taken('/user')).toMatchObject([{ headers: { authorization: 'Bearer made-up' } }]);
});

test('a worker reaches a Temporal with TLS through the proxy', async () => {
  temporal.target = stack.record.temporalAddress;

  await using worker = joinStack(stack, 'worker.js', {
    TEMPORAL_ADDRESS: temporal.host,
    TEMPORAL_TLS_SERVER_CA_CERT_PATH: TEST_CERTIFICATE,
    TEMPORAL_TLS_SERVER_NAME: 'localhost',
  });

  // It reports once both its client and its own connection have been answered.
  const reported = until(
    'a second worker',
    async () => (await api.get('/engines')).engines[0].workers.length === 2,
  );
  expect(await Promise.race([reported, worker.ended])).toBe(true);
});
