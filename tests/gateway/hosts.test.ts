import {
  allows,
  destinationOf,
  HostRule,
  isPrivateAddress,
  loopbackDestinations,
  opensPrivateAddresses,
  permittedAddresses,
  ruleFor,
} from '../../domain/network/hosts';

describe('a rule', () => {
  test.each([
    ['pypi.org', 'https://pypi.org/simple', true],
    ['pypi.org', 'http://PyPI.org./', true],
    ['pypi.org', 'https://pypi.org:8443', false],
    ['pypi.org', 'https://files.pypi.org', false],
    ['pypi.org', 'https://pypi.org.example.com', false],
    ['pypi.org', 'https://pypi.org@example.com', false],
    ['*.example.com', 'https://a.b.example.com', true],
    ['*.example.com', 'https://example.com', false],
    ['*.example.com', 'https://notexample.com', false],
    ['db.example.com:8443', 'https://db.example.com:8443', true],
    ['db.example.com:8443', 'https://db.example.com', false],
    ['bücher.example', 'https://xn--bcher-kva.example', true],
    ['10.0.0.0/24', 'http://10.0.0.255', true],
    ['10.0.0.0/24', 'http://10.0.1.0', false],
    ['10.0.0.0/24:8080', 'http://10.0.0.7:8080', true],
    ['10.0.0.7', 'http://[::ffff:10.0.0.7]', true],
    ['[fd00::]/8', 'http://[fd12::1]', true],
    ['[fd00::]/8', 'http://10.0.0.7', false],
    ['0.0.0.0/0', 'http://example.com', false],
  ])('%s for %s: %s', (rule, url, allowed) => {
    expect(allows([HostRule.parse(rule)], destinationOf(url))).toBe(allowed);
  });

  test('is read as people type it', () => {
    expect(HostRule.parse(' PyPI.org\r\n')).toBe('pypi.org');
  });

  test.each([
    '',
    '*',
    'https://pypi.org',
    'pypi.org/simple',
    'pypi.org/24',
    'pypi.org,npmjs.org',
    'pypi.org npmjs.org',
    '.example.com',
    '"pypi.org"',
    'a.*.org',
    '*.10.0.0.1',
    'pypi.org:0',
    'pypi.org:65536',
    '10.0.0.0/33',
  ])('%j is refused, with examples', (text) => {
    expect(HostRule.safeParse(text).error.issues[0].message).toContain('such as pypi.org');
  });

  test.each([
    ['https://example.com/a', 'example.com'],
    ['http://example.com:8080', 'example.com:8080'],
    ['http://[fd00::1]:81', '[fd00::1]:81'],
  ])('that is suggested for %s is %s, and allows it', (url, rule) => {
    expect(ruleFor(destinationOf(url))).toBe(rule);
    expect(allows([HostRule.parse(rule)], destinationOf(url))).toBe(true);
  });
});

describe('private addresses', () => {
  const PRIVATE = `127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 172.31.255.255 192.168.1.1 169.254.169.254 100.64.0.1
    224.0.0.1 255.255.255.255 :: ::1 fe80::1 fd00::1 ff02::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1::`;

  test.each(PRIVATE.split(/\s+/))('%s is one', (address) => {
    expect(isPrivateAddress(address)).toBe(true);
  });

  test.each(['1.1.1.1', '172.32.0.1', '::ffff:1.1.1.1', '2606:4700::1'])('%s is not', (address) => {
    expect(isPrivateAddress(address)).toBe(false);
  });

  test.each([
    ['127.0.0.1:8080', true],
    ['2130706433', true],
    ['0x7f.1', true],
    ['[::ffff:10.0.0.1]', true],
    ['8.0.0.0/6', true],
    ['1.1.1.1', false],
    ['localhost', false],
  ])('the rule %s needs an admin: %s', (rule, needed) => {
    expect(opensPrivateAddresses(rule)).toBe(needed);
  });
});

test('only rules that cover the loopback itself open ports there', () => {
  const rules = [
    'localhost:4873',
    '127.0.0.0/8:8080',
    '[::1]:81',
    '127.0.0.2:82',
    'example.com:83',
    'pypi.org',
  ];

  expect(loopbackDestinations(rules).map(ruleFor)).toEqual(['localhost:4873', '127.0.0.1:8080', '[::1]:81']);
});

describe('a connection', () => {
  const NAMES = {
    'public.example': ['1.1.1.1'],
    'inner.example': ['10.0.0.7'],
    'mixed.example': ['10.0.0.7', '1.1.1.1'],
  };
  const permitted = (host, hosts, trustedHosts = []) =>
    permittedAddresses({ hosts, trustedHosts }, { host, port: 443 }, async (name) => NAMES[name]);

  test("goes only to an allowed name's public addresses", async () => {
    expect(await permitted('public.example', ['*.example'])).toEqual(['1.1.1.1']);
    expect(await permitted('mixed.example', ['*.example'])).toEqual(['1.1.1.1']);
    expect(await permitted('inner.example', ['*.example'])).toEqual({ missingRule: '10.0.0.7' });
  });

  test('reaches a private address once both it and the name are allowed', async () => {
    expect(await permitted('inner.example', ['inner.example', '10.0.0.0/24'])).toEqual(['10.0.0.7']);
    expect(await permitted('inner.example', ['10.0.0.0/24'])).toEqual({ missingRule: 'inner.example' });
  });

  test("reaches the worker's own registry wherever it is", async () => {
    expect(await permitted('inner.example', [], ['inner.example'])).toEqual(['10.0.0.7']);
  });

  test('to a name that is not allowed makes no DNS query', async () => {
    const resolve = jest.fn();
    const policy = { hosts: ['public.example'], trustedHosts: [] };

    await permittedAddresses(policy, { host: 'other.example', port: 443 }, resolve);

    expect(resolve).not.toHaveBeenCalled();
  });
});
