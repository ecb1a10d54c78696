import { generateKeyPairSync } from 'node:crypto';
import { join } from 'node:path';
import { snapshotCheckout } from '../../cli/checkout/snapshot';
import { makeRepo, Repo } from '../support/repo';
import { sharedStack } from '../support/stack';

const privateKey = () => generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' });
const filled = (paths, content = 'KEY=mine\n') => Object.fromEntries(paths.map((path) => [path, content]));

test('a snapshot leaves out untracked files that usually hold secrets, and only those', () => {
  const named = [
    '.env',
    'api/.env.local',
    'prod.env',
    'id_ed25519',
    '.aws/credentials',
    '.npmrc',
    'a [b]/x.p12',
  ];
  const keys = { deploy: privateKey(), 'account.json': JSON.stringify({ private_key: privateKey() }) };
  const harmless = {
    ...filled(['.env.example', 'id_ed25519.pub', 'env.ts', 'cert.pem', '.env.test']),
    'parse.js': `text.startsWith('${privateKey().split('\n')[0]}')`,
  };
  const repo = makeRepo(filled(['.env.test', '.env.shared'], 'KEY=\n'));
  repo.git('update-index', '--skip-worktree', '.env.shared');
  repo.write({ ...filled([...named, '.env.shared']), ...keys, ...harmless, '.gitignore': '.env.shared\n' });
  repo.git('clone', makeRepo().path, 'inner');
  new Repo(join(repo.path, 'inner')).write(filled(['.env']));

  const { leftOut, uncommitted } = snapshotCheckout(repo.path, () => false);

  expect(uncommitted.map((change) => change.slice(2)).sort()).toEqual(
    [...Object.keys(harmless), '.gitignore', 'inner'].sort(),
  );
  expect(leftOut.sort()).toEqual([...named, ...Object.keys(keys), '.env.shared', 'inner/.env'].sort());
});

test("a run gets such a file only when it is asked for, and applying its work keeps the user's own", async () => {
  const stack = await sharedStack();
  const api = await stack.newWorkspace();
  const repo = makeRepo().write({ ...filled(['.env', 'ci/test.env']), id_ed25519: privateKey() });
  const cli = (...args) => stack.cli(args, { cwd: repo.path, env: { RUNTREE_TOKEN: api.token, CI: 'true' } });

  const { stderr } = await cli(
    'run',
    '--agent=command',
    'git ls-files; echo KEY=dummy > .env; echo b >> a.txt',
  );

  const run = api.handle((await api.get('/runs')).items[0]);
  expect(await run.output()).toEqual(['a.txt']);
  expect(stderr).toMatch(
    /Left out 3 files .* --include <file>:\n {2}\.env\n {2}ci\/test.env\n {2}id_ed25519\n/,
  );
  expect(await cli('apply', run.id)).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('The agent made its own .env'),
  });
  expect([repo.read('.env'), repo.read('a.txt')]).toEqual(['KEY=mine\n', 'a\nb\n']);

  const again = await cli(
    'restart',
    run.taskId,
    '--upload',
    '--include=test.env',
    '--include=typo',
    '--prompt=echo MORE=1 >> ci/test.env',
  );

  expect(again.stderr).toMatch(/Left out 2 files[^]*--include typo names no file/);
  expect((await cli('apply', run.taskId)).code).toBe(0);
  expect(repo.read('ci/test.env')).toBe('KEY=mine\nMORE=1\n');
});
