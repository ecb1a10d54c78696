import { checkCredentialFits } from '../../domain/project/project';
import { locateRepo, repoIdentity, sameRepo, submoduleUrl } from '../../domain/project/repo-url';

test.each([
  ['https://forge.example/acme/shop.git', 'https'],
  ['http://forge.example:3000/acme/shop', 'http'],
  ['ssh://git@forge.example:2222/acme/shop.git', 'ssh'],
  ['git@forge.example:acme/shop.git', 'ssh'],
  ['git@forge.example:/srv/shop.git', 'ssh'],
  ['/srv/my shop', 'file'],
  ['file:///srv/shop', 'file'],
  ['git://forge.example/shop.git', undefined],
  ['ext::sh -c id', undefined],
  ['fd::17', undefined],
  ['ftp://forge.example/shop.git', undefined],
  ['--upload-pack=id', undefined],
  ['-oProxyCommand=id:shop', undefined],
  ['ssh://-oProxyCommand=id/shop', undefined],
  ['https://forge.example\\@other.example/shop', undefined],
  ['https://forge.example/shop\nhost=other', undefined],
  ['../shop', undefined],
])('the transport of %j is %s', (url, transport) => {
  expect(locateRepo(url)?.transport).toBe(transport);
});

test('every way of writing an address names one repository', () => {
  const urls = [
    'https://Forge.example/acme/shop/',
    'git@forge.example:acme/shop.git',
    'ssh://git@forge.example/acme/shop.git',
  ];

  expect(new Set(urls.map(repoIdentity))).toEqual(new Set(['forge.example/acme/shop']));
});

test.each([
  ['https://forge.example/acme/shop.git', '../lib.git', 'https://forge.example/acme/lib.git'],
  ['https://forge.example/acme/shop', './lib', 'https://forge.example/acme/shop/lib'],
  ['git@forge.example:acme/shop.git', '../../other/lib.git', 'git@forge.example:other/lib.git'],
  ['https://forge.example/acme/shop', 'git@forge.example:acme/lib.git', 'https://forge.example/acme/lib.git'],
  ['git@forge.example:acme/shop', 'https://forge.example/acme/lib.git', 'git@forge.example:acme/lib.git'],
  ['https://forge.example/acme/shop', 'git@other.example:acme/lib.git', 'git@other.example:acme/lib.git'],
])('under %s, the submodule %s is at %s', (parent, declared, expected) => {
  expect(submoduleUrl(parent, declared)).toBe(expected);
});

test.each(['http://forge.example/shop', 'http://127.0.0.1.example/shop', 'git@forge.example:shop'])(
  'a token is not sent to %s',
  (repoUrl) => {
    expect(() => checkCredentialFits({ repoUrl, credential: { kind: 'token', secret: 'TOKEN' } })).toThrow(
      'needs an https',
    );
  },
);

test('two servers on one host are told apart by their ports', () => {
  expect(sameRepo('https://forge.example:1/shop', 'https://forge.example:2/shop')).toBe(false);
  expect(sameRepo('https://forge.example:1/shop', 'ssh://git@forge.example:2/shop.git')).toBe(true);
});
