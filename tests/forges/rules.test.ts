import { isOwnText } from '../../domain/forge/forge';
import { locateForge } from '../../domain/forge/location';
import { branchMatcher, instructionIn, pathMatcher } from '../../domain/trigger/git-filters';

const credential = { kind: 'token', secret: 'TOKEN' };

test.each([
  ['https://github.com/acme/shop.git', null, 'github https://api.github.com acme/shop'],
  ['https://www.GitHub.com/acme/shop/', null, 'github https://api.github.com acme/shop'],
  ['ssh://git@ssh.github.com:443/acme/shop.git', null, 'github https://api.github.com acme/shop'],
  ['https://acme.ghe.com/acme/shop', null, 'github https://api.acme.ghe.com acme/shop'],
  ['git@gitlab.com:acme/web/shop.git', null, 'gitlab https://gitlab.com/api/v4 acme/web/shop'],
  ['https://codeberg.org/acme/shop', null, 'gitea https://codeberg.org/api/v1 acme/shop'],
  [
    'https://github.com/acme/shop',
    { kind: 'github', apiUrl: 'https://github.com/' },
    'github https://api.github.com acme/shop',
  ],
  ['https://git.test/acme/shop', { kind: 'github' }, 'github https://git.test/api/v3 acme/shop'],
  ['ssh://git@git.test:2222/acme/shop', { kind: 'gitea' }, 'gitea https://git.test/api/v1 acme/shop'],
  [
    'https://git.test:3000/gitea/acme/shop',
    { kind: 'gitea' },
    'gitea https://git.test:3000/gitea/api/v1 acme/shop',
  ],
  ['https://git.test/lab/acme/shop', { kind: 'gitlab' }, 'gitlab https://git.test/api/v4 lab/acme/shop'],
  [
    'https://git.test/lab/acme/shop',
    { kind: 'gitlab', apiUrl: 'https://git.test/lab' },
    'gitlab https://git.test/lab/api/v4 acme/shop',
  ],
  [
    'git@git.test:lab/shop',
    { kind: 'gitlab', apiUrl: 'https://git.test/lab/api/v4/' },
    'gitlab https://git.test/lab/api/v4 lab/shop',
  ],
  ['https://github.com.git.test/acme/shop', null, undefined],
  ['https://github.com/acme', null, undefined],
  ['/srv/acme/shop', { kind: 'gitea' }, undefined],
])('the forge of %s with %j is %s', (repoUrl, forge, expected) => {
  const found = locateForge({ repoUrl, credential, forge });
  expect(found && `${found.kind} ${found.apiUrl} ${found.repository}`).toBe(expected);
});

test("a reply that quotes Runtree is not Runtree's own", () => {
  const own = '<!-- runtree result -->\nDone';

  expect([own, `> ${own}\n\n/runtree again`].map(isOwnText)).toEqual([true, false]);
});

test('an SSH key is never taken for a token', () => {
  const project = { repoUrl: 'git@github.com:acme/shop.git', credential: { kind: 'ssh', secret: 'KEY' } };

  expect(locateForge({ ...project, forge: null })).toBeUndefined();
  expect(locateForge({ ...project, forge: { kind: 'github', secret: 'API' } }).secret).toBe('API');
});

test.each([
  [[], ['main', 'release/1', 'release/1/fix']],
  [['release/*'], ['release/1']],
  [['release'], []],
  [['refs/heads/main'], ['main']],
  [['!release/**'], ['main']],
  [
    ['**', '!release/**', 'release/1'],
    ['main', 'release/1'],
  ],
])('the branch globs %j match %j', (globs, expected) => {
  expect(['main', 'release/1', 'release/1/fix'].filter(branchMatcher(globs))).toEqual(expected);
});

test.each([
  [['./src/'], ['src/a.js', 'src/.env']],
  [['*.js'], ['a.js']],
  [
    ['**/*.{js,md}', '!src'],
    ['a.js', 'srcs/b.md'],
  ],
  [['/'], ['a.js', 'src/a.js', 'src/.env', 'srcs/b.md']],
])('the path globs %j match %j', (globs, expected) => {
  expect(['a.js', 'src/a.js', 'src/.env', 'srcs/b.md'].filter(pathMatcher(globs))).toEqual(expected);
});

test.each([
  ['/runtree', ''],
  [' /Runtree: fix it\r\nand test it', 'fix it\nand test it'],
  ['```\ncode\n```\n/runtree like so', '```\ncode\n```\nlike so'],
  ['/runtree-other fix it', undefined],
  ['Type /runtree to start', undefined],
  ['> /runtree fix it', undefined],
  ['````\n```\n/runtree fix it\n````', undefined],
])('the comment %j says %j', (comment, expected) => {
  expect(instructionIn(comment, '/runtree')).toBe(expected);
});
