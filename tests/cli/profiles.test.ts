import { join } from 'node:path';
import { bash, refusal, say, scriptedModel } from '../support/model';
import { makeRepo, Repo } from '../support/repo';
import { sharedStack } from '../support/stack';

let stack, api;
beforeAll(async () => (stack = await sharedStack()));
beforeEach(async () => (api = await stack.newWorkspace()));

const cli = (words, cwd?) =>
  stack.cli(typeof words === 'string' ? words.split(' ') : words, { cwd, env: { RUNTREE_TOKEN: api.token } });

test('what `profiles show` prints can be edited, saved on Windows and read back', async () => {
  await cli('profiles add nightly --agent claude --reasoning high --budget $5 --timeout 30m --wait-on-limit');
  const { stdout } = await cli('profiles show nightly');
  const edited = stdout
    .replace('reasoning: high\n', '')
    .replace('mcpServers: {}', 'mcpServers:\n  docs: { url: https://docs.example/mcp }');
  const folder = new Repo().write({ 'nightly.yaml': `\uFEFF${edited.replaceAll('\n', '\r\n')}` });

  const { code } = await cli([
    'profiles',
    'edit',
    'nightly',
    '--file',
    join(folder.path, 'nightly.yaml'),
    '--budget-tokens=2m',
  ]);

  expect(code).toBe(0);
  expect((await api.get('/profiles')).items).toMatchObject([
    {
      reasoning: null,
      budget: { usd: 5, tokens: 2_000_000 },
      limits: { timeoutSeconds: 1800 },
      onLimit: { action: 'wait', attempts: 3 },
      mcpServers: { docs: { url: 'https://docs.example/mcp' } },
    },
  ]);
  expect(await cli('profiles edit nightly --agent gemini --reasoning max')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('gemini has no level max'),
  });
  expect(await cli('run --profile nightly --no-budget Anything')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("its profile's budget"),
  });
  await cli('profiles remove nightly');
  expect((await cli('profiles')).stdout).toContain('No profiles');
});

test('`run` follows a fallback, and `apply` of a follow-up brings all the work', async () => {
  await using limited = await scriptedModel(api, [refusal(400, 'Your credit balance is too low')]);
  await using spare = await scriptedModel(
    api,
    ({ prompt }) => [bash(`echo ${prompt.includes('Add two') ? 'two' : 'one'} >> a.txt`), say('Added')],
    { secret: 'SPARE' },
  );
  await cli('profiles add spare --agent claude --model claude-sonnet-4-6 --credential SPARE');
  await cli('profiles add usual --agent claude --fallback spare');
  const repo = makeRepo();

  const first = await cli(['run', '--profile=usual', 'Add one'], repo.path);
  expect(first).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/profile spare[^]*Added[^]*\$0\.0075/),
  });
  const [{ taskId }] = (await api.get('/runs')).items;
  const second = await cli(['follow-up', taskId, 'Add two', '--json']);
  await cli(['apply', second.json().id], repo.path);

  expect(repo.read('a.txt')).toBe('a\none\ntwo\n');
  expect([limited.requests.length, spare.requests.length]).toEqual([1, 4]);
});
