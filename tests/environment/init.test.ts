import { readConfig } from '../../domain/environment/config';
import { makeRepo } from '../support/repo';
import { sharedStack } from '../support/stack';
import { webServer } from '../support/web-server';
import { sh, workflowFile } from '../support/workflow';

const CONFIG = '.runtree/config.yaml';

let stack, api, repo;
beforeAll(async () => (stack = await sharedStack()));
beforeEach(async () => (api = await stack.newWorkspace()));

const cli = (...args) => stack.cli(args, { cwd: repo.path, env: { RUNTREE_TOKEN: api.token } });

test('init tries each command, lists the refused hosts once, and writes the file with those that are allowed', async () => {
  await using needed = await webServer('http');
  await using other = await webServer('http');
  const scripts = {
    test: `curl --fail --silent ${needed.url}`,
    lint: `curl --silent ${other.url}; curl --silent ${other.url}`,
  };
  repo = makeRepo({ 'package.json': JSON.stringify({ scripts }) });

  const first = await cli('init');

  expect(first.code).toBe(1);
  expect(first.stdout).toMatch(/Verify +test: npm test\n +lint: npm run lint +\(found package.json\)/);
  expect(first.stdout).toMatch(/test +failed .*exit code 22\nlint +passed/);
  expect(first.stdout).toContain(`runtree init --allow-host ${needed.host} --allow-host ${other.host}\n`);
  const verify = { test: 'npm test', lint: 'npm run lint' };
  expect(readConfig(repo.read(CONFIG)).config).toEqual({ verify });

  repo.write({ [CONFIG]: `# mine\n${repo.read(CONFIG)}` });
  const second = await cli('init', '--allow-host', needed.host, '--json');

  expect(second.code).toBe(0);
  expect(second.json().trial).toMatchObject({
    verify: [{ verdict: 'passed' }, { verdict: 'passed' }],
    refusedHosts: [other.host],
  });
  expect(repo.read(CONFIG)).toMatch(/^# mine\n/);
  expect(readConfig(repo.read(CONFIG)).config).toEqual({ verify, hosts: [needed.host] });
  expect(other.connections).toBe(0);
  expect(repo.git('status', '--porcelain')).toBe('?? .runtree/');
});

test('a setup that fails is reported as such, and consent is given with the command that is printed', async () => {
  await api.post('/secrets', { name: 'PIN', value: 'made-up-pin' });
  repo = makeRepo({ [CONFIG]: 'setup: exit 3\nverify: { test: true }\nenv: { PIN: { secret: PIN } }\n' });

  const refused = await cli('init');
  expect(refused.code).toBe(2);
  const [, command] = /\n {2}runtree (projects allow .*--secret PIN)\n/.exec(refused.stderr);
  expect((await cli(...command.split(' '))).stdout).toContain('now allows the secret PIN');

  const tried = await cli('init');
  expect(tried).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/setup +failed\ntest +no result\nsetup_failed/),
  });
  expect(repo.git('status', '--porcelain')).toBe('');
});

test('an install that fails is no pass, although the setup goes on after it', async () => {
  const scripts = { preinstall: 'exit 1', test: 'true' };
  repo = makeRepo({
    'package.json': JSON.stringify({ scripts, dependencies: { own: 'file:own' } }),
    'own/package.json': '{}',
  });

  expect(await cli('init')).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/setup +failed\ntest +passed/),
  });
});

test('config validate names the line, and needs no server', async () => {
  repo = makeRepo({ [CONFIG]: 'setup: make\nverfy: {}\n' });

  expect(
    await stack.cli(['config', 'validate'], { cwd: repo.path, env: { RUNTREE_HOME: repo.path } }),
  ).toMatchObject({
    code: 2,
    stderr: `error: ${CONFIG}:2:1: verfy is not a known key. Did you mean "verify"?\n`,
  });
});

test("a repository's workflow is listed, and is run by name from the checkout as it is", async () => {
  const path = '.runtree/workflows/docs.yaml';
  const source = (word) => workflowFile(`\n  a: ${sh(`echo ${word} > a.txt`)}`, '', 'docs');
  repo = makeRepo({ [path]: source('committed'), 'docs/index.md': '' });
  await api.project(repo.path);
  repo.write({ [path]: source('edited') });

  expect((await cli('workflow', 'list', '--project', 'shop')).stdout).toMatch(
    /docs +\.runtree\/workflows\/docs\.yaml +ready/,
  );
  const run = (await cli('workflow', 'run', 'docs', '--json')).json();
  expect((await api.handle(run).diff()).toString()).toContain('+edited');
  expect((await cli('workflow', 'run', 'dcos')).stderr).toContain('dcos is neither a file nor');
});
