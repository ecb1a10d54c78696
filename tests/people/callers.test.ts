import { checkMayReadMetrics } from '../../api/metrics';
import { networkOf } from '../../domain/network/address';
import { readSettings } from '../../server/settings';

describe('metrics without a token', () => {
  const read =
    (remoteAddress, headers = {}, env = {}) =>
    () =>
      checkMayReadMetrics(readSettings({ RUNTREE_HOST: '0.0.0.0', ...env }), {
        socket: { remoteAddress },
        headers: { host: 'localhost:7420', ...headers },
      });

  test.each(['127.0.0.1', '::1', '::ffff:127.0.0.1'])('are served to %s', (address) => {
    expect(read(address)).not.toThrow();
  });

  test.each([
    ['another machine', read('192.168.1.7')],
    ['another machine over IPv6', read('::ffff:10.0.0.7')],
    ['another machine that claims to be this one', read('10.0.0.7', { 'x-forwarded-for': '127.0.0.1' })],
    ['a proxy that names its visitor', read('127.0.0.1', { forwarded: 'for=192.0.2.1' })],
    ['a proxy that passes the name on', read('127.0.0.1', { host: 'runtree.example.com' })],
    [
      'a proxy that adds nothing',
      read('127.0.0.1', {}, { RUNTREE_PUBLIC_URL: 'https://runtree.example.com' }),
    ],
  ])('are refused to %s', (_, reading) => {
    expect(reading).toThrow('Set RUNTREE_METRICS_TOKEN');
  });
});

test.each([
  ['192.0.2.1', '192.0.2.1'],
  ['192.0.2.1:51234', '192.0.2.1'],
  ['::ffff:192.0.2.1', '192.0.2.1'],
  ['2001:db8:0:7:1:2:3:4', '2001:db8:0:7::/64'],
  ['[2001:db8:0:7::9]:443', '2001:db8:0:7::/64'],
  ['strangers', 'unknown'],
])('the address %s counts as %s', (address, network) => {
  expect(networkOf(address)).toBe(network);
});

test('no proxy is trusted unless its address is named', () => {
  const proxies = (RUNTREE_TRUSTED_PROXIES) => readSettings({ RUNTREE_TRUSTED_PROXIES }).trustedProxies;

  expect(proxies('')).toEqual([]);
  expect(proxies('127.0.0.1, 10.0.0.0/24 ::1')).toEqual(['127.0.0.1', '10.0.0.0/24', '::1']);
  for (const wrong of ['proxy.example.com', 'true', '0.0.0.0/0']) {
    expect(() => proxies(wrong)).toThrow("RUNTREE_TRUSTED_PROXIES: must be the proxies' IP addresses");
  }
});
