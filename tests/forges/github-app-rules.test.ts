import { ManifestInput, missingPermissions, tokenPermissions } from '../../domain/forge/github-app';
import { checkForgeFits, locateForge } from '../../domain/forge/location';
import { whyUnreachable } from '../../domain/forge/reach';

test.each([
  ['http://127.0.0.1:7420', 'https://api.github.com', false],
  ['http://localhost:7420', 'https://git.acme.dev/api/v1', false],
  ['http://[::1]:7420', 'https://git.acme.dev/api/v1', false],
  ['http://10.0.0.5:7420', 'https://api.github.com', false],
  ['https://runtree.internal', 'https://gitlab.com/api/v4', false],
  ['http://buildbox:7420', 'https://github.com', false],
  ['http://127.0.0.1:7420', 'http://localhost:3000/api/v1', true],
  ['http://10.0.0.5:7420', 'https://git.acme.dev/api/v1', true],
  ['https://runtree.acme.dev', 'https://api.github.com', true],
])('whether Runtree at %s can be reached from %s: %s', (own, forge, isReachable) => {
  expect(whyUnreachable(own, forge) === undefined).toBe(isReachable);
});

test('a token asks for no more than Runtree needs and the installation has', () => {
  const granted = { contents: 'write', checks: 'write', issues: 'read', workflows: 'write', members: 'read' };

  expect(tokenPermissions(granted, 'write')).toEqual({
    contents: 'write',
    checks: 'read',
    issues: 'read',
    workflows: 'write',
  });
  expect(tokenPermissions(granted, 'read')).toEqual({ contents: 'read' });
  expect(missingPermissions(granted)).toContain('issues (write)');
});

test("GitHub's address is read as people write it, and must be encrypted", () => {
  const urlOf = (url) => ManifestInput.safeParse({ url }).data?.url;

  expect([undefined, 'https://www.github.com/acme', 'https://api.github.com/'].map(urlOf)).toEqual(
    Array(3).fill('https://github.com'),
  );
  expect(urlOf('https://GHE.acme.dev/api/v3')).toBe('https://ghe.acme.dev');
  expect(['http://ghe.acme.dev', 'ghe.acme.dev'].map(urlOf)).toEqual([undefined, undefined]);
});

test("an app's project has GitHub as its forge, on any host, and takes no token beside it", () => {
  const credential = { kind: 'github_app', app: 'shop' };
  const project = { repoUrl: 'https://ghe.acme.dev/acme/shop.git', credential, forge: null };

  expect(locateForge(project)).toEqual({
    kind: 'github',
    app: 'shop',
    apiUrl: 'https://ghe.acme.dev/api/v3',
    repository: 'acme/shop',
  });
  expect(() => checkForgeFits({ ...project, forge: { kind: 'github', secret: 'TOKEN' } })).toThrow(
    'has no use beside a GitHub App',
  );
});
