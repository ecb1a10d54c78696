import { join } from 'node:path';
import { httpGitServer, sshGitServer, sshKey } from '../support/git-server';
import { makeRepo, Repo } from '../support/repo';
import { sharedStack, Stack } from '../support/stack';

let stack, api, repo;
beforeAll(async () => (stack = await sharedStack()));
beforeEach(async () => {
  api = await stack.newWorkspace();
  repo = makeRepo();
});

const cli = (args, input?) => stack.cli(args, { cwd: repo.path, input, env: { RUNTREE_TOKEN: api.token } });
const json = async (...args) => (await cli([...args, '--json'])).json();
const text = async (...args) => (await cli(args)).stdout;
const run = (script, ...flags) => json('run', '--agent=command', script, ...flags);

test('restart edits the task, replay does not, and show lists every attempt', async () => {
  const first = await run('cat a.txt; exit 1', '--issue=#12', '--timeout=5m', '--notes=For people');
  const before = await text('logs', first.id);

  expect(
    await json('restart', first.id, '--prompt=cat a.txt', '--memory=1g', '--max-disk=50g'),
  ).toMatchObject({
    attempt: 2,
    status: 'succeeded',
  });
  expect(await text('replay', first.id, '--prompt=echo once')).toContain('\nonce\n');
  expect(await json('show', first.taskId.slice(0, 8))).toMatchObject({
    prompt: 'cat a.txt',
    issue: { number: 12 },
    limits: { timeoutSeconds: 300, memoryMb: 1024, diskMb: 51_200 },
  });

  repo.write({ 'a.txt': 'newer\n' });
  expect(await text('restart', first.taskId, '--upload', '--no-issue')).toContain('\nnewer\n');
  expect((await json('show', first.taskId)).issue).toBeNull();
  expect(await text('show', first.taskId)).toMatch(
    /Notes +For people[^]*succeeded +4[^]*failed \(command_failed\) +1/,
  );
  expect(await text('show', first.id)).toMatch(/Failure +command_failed: The command exited with code 1/);
  expect(await text('logs', first.id)).toBe(before);
});

test('runs and tasks list, filter, page and archive', async () => {
  const good = await run('true', '--title=Good one');
  const bad = await run('false', '--title=Bad one', `--parent=${good.id}`);
  const ids = async (...args) => (await json(...args)).items.map(({ id }) => id);

  expect(await text('runs')).toMatch(
    /^RUN +STATUS.*\n\w{8} +failed \(command_failed\).*Bad one\n\w{8} +succeeded.*Good one\n$/,
  );
  expect(
    await ids('runs', '--status=failed', '--since=1h', '--kind=agent', '--trigger=manual', '--parent=none'),
  ).toEqual([bad.id]);
  expect(await ids('runs', '--until=2001-01-01')).toEqual([]);
  const [, cursor] = /--cursor (\d+)/.exec(await text('runs', '--limit=1'));
  expect(await ids('runs', '--cursor', cursor)).toEqual([good.id]);
  expect(await ids('tasks', `--parent=${good.taskId}`)).toEqual([bad.taskId]);

  await cli(['tasks', 'edit', good.taskId, '--title=Renamed']);
  await cli(['tasks', 'archive', bad.id]);
  expect(await text('tasks')).toMatch(/^TASK.*\n\w{8} +succeeded +1 +command.*Renamed\n$/);
  expect(await ids('tasks', '--archived')).toEqual([bad.taskId]);
});

test('logs print one JSON event a line, followed or not', async () => {
  const attachment = join(new Repo().write({ 'note.txt': 'attached\n' }).path, 'note.txt');
  const { id, status } = await run('cat $RUNTREE_ATTACHMENTS/note.txt', '--attach', attachment, '--detach');
  expect(status).toBe('queued');

  const followed = await text('logs', id, '--follow', '--json');

  expect(
    followed
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
  ).toContainEqual(expect.objectContaining({ type: 'output', text: 'attached' }));
  expect(await text('logs', id, '--json')).toBe(followed);
  expect(await text('logs', id, '--verbosity=quiet')).not.toContain('attached');
  expect((await cli(['diff', id])).stderr).toContain('changed nothing');
});

test('an id may be cut short, unless that makes it ambiguous', async () => {
  const project = await api.project();
  // Of seventeen ids, two must start with the same digit.
  const tasks = await Promise.all(Array.from({ length: 17 }, () => api.task('true', { project })));
  const { id } = tasks.find((task, index) => tasks.findIndex((other) => other.id[0] === task.id[0]) < index);

  expect(await cli(['show', id[0]])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('is ambiguous'),
  });
  expect((await json('show', id.slice(0, 10).toUpperCase())).id).toBe(id);
  expect((await json('show', 'nonsense')).error.detail).toContain('No run or task matches');
});

test('private projects are added and run over HTTPS and SSH', async () => {
  const key = sshKey();
  await using https = await httpGitServer('https', { token: 'right-token' });
  await using ssh = await sshGitServer(key);
  const files = new Repo().write({ key: key.private, hosts: ssh.knownHosts() });
  await cli(['secret', 'set', 'TOKEN'], 'right-token\n');
  await cli(['secret', 'set', 'KEY', '--file', join(files.path, 'key')]);

  expect((await cli(['projects', 'add', 'web', https.urlOf(repo)])).stderr).toContain(
    'is private or does not exist',
  );
  await cli(['projects', 'add', 'web', https.urlOf(repo), '--token-secret=TOKEN']);
  await cli([
    'projects',
    'add',
    'shell',
    ssh.urlOf(repo),
    '--ssh-key-secret=KEY',
    `--known-hosts=${files.path}/hosts`,
  ]);

  for (const name of ['web', 'shell']) {
    expect((await run('grep a a.txt', '--project', name)).status).toBe('succeeded');
  }
  await cli(['projects', 'edit', 'web', '--name=site', '--branch=main']);
  await cli(['projects', 'archive', 'shell']);
  expect(await text('projects')).toMatch(/^PROJECT.*\n\w{8} +site +main +TOKEN +https:\S+\n$/);
});

test('a secret is never taken as an argument, or shown', async () => {
  for (const args of [['KEY', 'made-up-value'], ['KEY=made-up-value']]) {
    expect(await cli(['secret', 'set', ...args])).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/^(?!.*made-up).*process list/),
    });
  }
  await cli(['secret', 'set', 'KEY'], 'made-up-value');

  expect(await text('secret', 'list')).toMatch(/^NAME.*\nKEY +\d+s ago +- +allowed +-\n$/);
  await cli(['secret', 'remove', 'KEY']);
  expect((await json('secret', 'list')).items).toEqual([]);
});

test('doctor needs no configuration beside the stack, and names the fix for what is wrong', async () => {
  const healthy = await stack.cli(['doctor', '--json']);
  expect(healthy.code).toBe(0);
  expect(healthy.json().checks.map(({ name, status }) => `${name} ${status}`)).toEqual([
    ...['git', 'api', 'postgres', 'temporal', 'worker', 'docker', 'image', 'gateway', 'disk'].map(
      (name) => `${name} ok`,
    ),
    'secrets warning',
  ]);

  expect(await stack.cli(['doctor'], { env: { RUNTREE_TOKEN: 'wrong' } })).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/failed +token/),
  });
  expect(await new Stack().cli(['doctor'])).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/failed +api .*runtree up/),
  });
});

test('help shows examples, and a mistyped command or flag gets a suggestion', async () => {
  expect(await text('run', '--help')).toMatch(/--json[^]*Examples:[^]*Exit code/);
  expect(await cli(['restrat'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Did you mean restart?'),
  });
  expect(await cli(['run', 'x', '--timeout=soon'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('such as 90s'),
  });
});
