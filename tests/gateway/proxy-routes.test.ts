import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { fetch } from 'undici';
import { permittedRoute, proxyFor, proxyHeaders, readProxySettings } from '../../domain/network/proxy';
import { requestTo } from '../../images/gateway/outbound';
import { throughProxy } from '../../integrations/proxy';
import { receiver } from '../support/channels';
import { companyProxy, outsideServer } from '../support/company-proxy';

const PROXY = 'http://proxy.example:3128';
const proxyOf = (env, url) => proxyFor(readProxySettings(env), new URL(url));

test.each([
  [{ HTTPS_PROXY: PROXY }, 'https://a.example', PROXY],
  [{ HTTPS_PROXY: PROXY }, 'http://a.example', undefined],
  [{ http_proxy: 'proxy.example:3128', HTTP_PROXY: 'http://other' }, 'http://a.example', PROXY],
  [{ https_proxy: '', ALL_PROXY: PROXY }, 'https://a.example', PROXY],
  [{ ALL_PROXY: 'socks5://proxy.example' }, 'https://a.example', undefined],
])('with %j, %s goes through %s', (env, url, origin) => {
  expect(proxyOf(env, url)?.origin).toBe(origin);
});

test.each([
  ['', ['localhost', '127.0.0.1:7233', '[::1]', 'host.docker.internal'], ['a.example']],
  ['corp.example', ['corp.example', 'git.CORP.example.'], ['notcorp.example']],
  ['.a.example, *.b.example', ['x.a.example', 'x.b.example'], ['c.example']],
  ['a.example:8443 [fd00::1]:81', ['a.example:8443', '[fd00::1]:81'], ['a.example', '[fd00::1]']],
  ['10.0.0.0/8,fd00::/8,192.168.1.1', ['10.2.3.4', '[fd00::7]', '192.168.1.1'], ['11.0.0.1', 'a.example']],
  ['*', ['a.example'], []],
])('NO_PROXY=%s exempts %j, and not %j', (NO_PROXY, direct, proxied) => {
  const isDirect = (host) => !proxyOf({ HTTPS_PROXY: PROXY, NO_PROXY }, `https://${host}`);

  expect([...direct, ...proxied].filter(isDirect)).toEqual(direct);
});

test("a proxy's login is decoded, and a setting that cannot be used is named without it", () => {
  const proxy = proxyOf({ HTTPS_PROXY: 'http://corp%5Cann:a%40b@proxy.example' }, 'https://a.example');

  expect(proxyHeaders(proxy)).toEqual({ 'proxy-authorization': `Basic ${btoa('corp\\ann:a@b')}` });
  for (const HTTPS_PROXY of ['socks5://ann:hidden@proxy.example', 'http://ann:hidden%@proxy.example']) {
    expect(() => proxyOf({ HTTPS_PROXY }, 'https://a.example')).toThrow(/^HTTPS_PROXY must be (?!.*hidden)/);
  }
});

describe('behind a proxy, a sandbox', () => {
  const NAMES = { 'public.example': ['1.1.1.1'], 'inner.example': ['10.0.0.7'], '10.0.0.7': ['10.0.0.7'] };
  const route = (host, hosts, RUNTREE_PROXY_RESOLVES = '') => {
    const settings = readProxySettings({ HTTPS_PROXY: PROXY, RUNTREE_PROXY_RESOLVES });
    const policy = { hosts, trustedHosts: ['npm.example'] };
    const resolve = async (name) => NAMES[name] ?? Promise.reject(new Error(`No address for ${name}`));
    return permittedRoute(policy, settings, 'proxy', { host, port: 443 }, resolve);
  };

  test('is held to the public addresses of a name that a user chose', async () => {
    expect(await route('public.example', ['*.example'])).toEqual({ proxy: 'proxy', addresses: ['1.1.1.1'] });
    expect(await route('inner.example', ['*.example'])).toEqual({ missingRule: '10.0.0.7' });
    await expect(route('unknown.example', ['*.example'])).rejects.toThrow('No address');
  });

  test("needs no DNS for a registry, or for a name that the install's admin leaves to the proxy", async () => {
    expect(await route('pypi.org', ['pypi.org'])).toEqual({ proxy: 'proxy' });
    expect(await route('npm.example', [])).toEqual({ proxy: 'proxy' });
    expect(await route('unknown.example', ['*.example'], 'unknown.example')).toEqual({ proxy: 'proxy' });
  });

  test('reaches no more hosts for that', async () => {
    expect(await route('pypi.org', [], '*')).toEqual({ missingRule: 'pypi.org' });
    expect(await route('10.0.0.7', [], '*')).toEqual({ missingRule: '10.0.0.7' });
  });
});

test('the proxy is asked for the address that was checked, and the server for the name', async () => {
  await using service = await receiver();
  const outside = await outsideServer('http');
  outside.target = service.url;
  const running = await companyProxy([{ ...outside, scheme: 'https' }]);
  using closing = { [Symbol.dispose]: () => (running.close(), outside.close()) };
  const [address, port] = outside.host.split(':');
  const url = new URL(`http://shop.example:${port}/`);
  const proxy = proxyOf({ HTTP_PROXY: running.url }, url);

  await (await fetch(url, { dispatcher: throughProxy(proxy, { address }) })).text();
  const request = await requestTo(url, { proxy, addresses: [address] }, { headers: {} });
  await text((await once(request.end(), 'response'))[0]);

  expect(service.calls.map(({ headers }) => headers.host)).toEqual([url.host, url.host]);
});

test("on Docker Desktop, loopback stands for the user's machine", async () => {
  await using service = await receiver();
  const url = new URL(service.url.replace('127.0.0.1', '[::1]'));

  for (const addresses of [undefined, ['::1']]) {
    const request = await requestTo(url, { machineHost: '127.0.0.1', addresses }, { headers: {} });
    await text((await once(request.end(), 'response'))[0]);
  }

  expect(service.calls.map(({ headers }) => headers.host)).toEqual([url.host, url.host]);
});
