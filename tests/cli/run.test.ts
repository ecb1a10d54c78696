import { hash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { PAUSE } from '../support/api';
import { httpGitServer } from '../support/git-server';
import { bash, say, scriptedModel } from '../support/model';
import { emptyRepo, makeRepo, Repo } from '../support/repo';
import { sharedStack } from '../support/stack';
import { until } from '../support/until';

let stack, api;
beforeAll(async () => (stack = await sharedStack()));
beforeEach(async () => (api = await stack.newWorkspace()));

const cli = (repo, args, input?) =>
  stack.cli(args, { cwd: repo.path, input, env: { RUNTREE_TOKEN: api.token, CI: 'true' } });
const run = (repo, script, ...flags) => cli(repo, ['run', '--agent=command', script, ...flags]);
const latest = async () => api.handle((await api.get('/runs')).items[0]);

/** Every file of the checkout, `.git` too, with a hash of its content. */
function fingerprint({ path }) {
  const files = readdirSync(path, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return files
    .map(
      ({ parentPath, name }) => `${parentPath}/${name} ${hash('sha1', readFileSync(join(parentPath, name)))}`,
    )
    .sort();
}

test('works on what the user sees, needs no credential, and leaves the checkout untouched', async () => {
  const requests = [];
  await using server = await httpGitServer('https', {
    token: 'private',
    onRequest: (given) => requests.push(given),
  });
  const repo = makeRepo({
    'a.txt': 'a\n',
    'gone.txt': 'x\n',
    'src/keep.txt': 'keep\n',
    '.gitignore': '.env\n',
  });
  repo.git('remote', 'add', 'origin', server.urlOf(repo).replace('//', '//me:hunter2@'));
  repo.write({ 'staged.txt': 'staged\n' }).git('add', '.');
  repo.write({ 'a.txt': 'e\n', 'new file.txt': 'untracked\n', '.env': 'ignored\n' });
  rmSync(join(repo.path, 'gone.txt'));
  const before = fingerprint(repo);

  const { code, stdout } = await run(
    new Repo(join(repo.path, 'src')),
    'ls -A | xargs; cat a.txt; echo agent >> a.txt',
  );

  expect(code).toBe(0);
  expect(stdout).toMatch(
    /and 4 uncommitted files.*\n {2}M a.txt\n {2}D gone.txt\n {2}A new file.txt\n {2}A staged.txt\n/,
  );
  expect(stdout).toContain('\n.git .gitignore a.txt new file.txt src staged.txt\ne\n');
  expect(stdout).toMatch(/Run \w{8} succeeded: 1 file changed \(\+1 -0\), [\d.]+s, cost \$0.00/);
  expect(stdout).not.toContain('\x1b');
  expect(fingerprint(repo)).toEqual(before);
  expect(requests).toEqual([]);
  expect((await api.get('/projects')).items).toMatchObject([{ repoUrl: server.urlOf(repo) }]);

  const { id } = await latest();
  expect((await cli(repo, ['diff', id])).stdout.match(/^[+-].*/gm)).toEqual([
    '--- a/a.txt',
    '+++ b/a.txt',
    '+agent',
  ]);
  expect((await cli(repo, ['apply', id.slice(0, 6)])).code).toBe(0);
  expect(repo.read('a.txt')).toBe('e\nagent\n');
  expect((await cli(repo, ['apply', id])).stdout).toContain('has those changes already');
});

test('the default agent is Claude Code, shown as readable events with its cost', async () => {
  await using model = await scriptedModel(api, [
    bash('echo b > a.txt'),
    say('Fixed \x1b[2J\x1b]0;title\x07it.'),
  ]);

  const { stdout } = await cli(makeRepo(), ['run', 'fix the flaky test', '--model=claude-sonnet-4-6']);

  expect(stdout).toMatch(
    /\n> Bash echo b > a.txt\nFixed it.\n\nRun \w{8} succeeded: 1 file changed .* cost \$0.0075\n/,
  );
  expect(model.userText()).toContain('fix the flaky test');
  expect(await (await latest()).read()).toMatchObject({
    title: 'fix the flaky test',
    triggerContext: { channel: 'cli' },
  });
});

test('--ref uses the remote instead, in the same project', async () => {
  const checkout = makeRepo({ 'a.txt': 'remote\n' }).clone().write({ 'a.txt': 'local\n' });

  expect((await run(checkout, 'cat a.txt')).stdout).toContain('\nlocal\n');
  expect((await run(checkout, 'cat a.txt', '--ref=main')).stdout).toContain('\nremote\n');
  expect((await api.get('/projects')).items).toHaveLength(1);
});

test('a repository without commits, a linked worktree and an edited submodule are uploaded as they are', async () => {
  const unborn = emptyRepo().write({ 'a.txt': 'unborn\n' });
  const app = makeRepo();
  app.git('submodule', 'add', makeRepo({ 'lib.txt': 'pinned\n' }).path, 'lib');
  app.commit();
  app.write({ 'lib/lib.txt': 'edited\n' });
  const worktree = new Repo();
  app.git('worktree', 'add', '--detach', worktree.path);

  expect((await run(unborn, 'cat a.txt')).stdout).toContain('\nunborn\n');
  expect((await run(app, 'cat lib/lib.txt')).stdout).toMatch(/M lib\n[^]*\nedited\n[^]*No files changed/);
  expect((await run(worktree.write({ 'a.txt': 'linked\n' }), 'cat a.txt')).stdout).toMatch(
    /submodule lib is empty.*\nlinked\n/,
  );
});

test('the prompt may come from stdin or from a file, as Windows saves it too', async () => {
  const repo = makeRepo();
  const files = new Repo().write({
    'task.sh': '\uFEFF# Say it\r\necho é\r\n',
    'wide.sh': Buffer.from('\uFEFFecho', 'utf16le'),
  });
  const from = (name) => cli(repo, ['run', '--agent=command', '--json', '--file', join(files.path, name)]);
  const expected = { status: 'succeeded', title: 'Say it', spec: { prompt: '# Say it\necho é\n' } };

  expect((await cli(repo, ['run', '--agent=command', '--json'], '# Say it\necho é\n')).json()).toMatchObject(
    expected,
  );
  expect((await from('task.sh')).json()).toMatchObject(expected);
  expect(await from('wide.sh')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Save it as UTF-8'),
  });
  expect(await from('absent.sh')).toMatchObject({ code: 2, stderr: expect.stringContaining('Cannot read') });
  expect(await cli(repo, ['run'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('The prompt is empty'),
  });
});

test("it exits with the run's result, and outside a checkout says what to do", async () => {
  expect(await run(makeRepo(), 'exit 7')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('command_failed: The command exited with code 7'),
  });
  expect(await run(new Repo(), 'true')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--repo or --project'),
  });
  expect((await run(new Repo(), 'cat a.txt', '--repo', makeRepo().path)).stdout).toContain('\na\n');
});

test('Ctrl-C detaches and says how to come back; logs -f comes back, and sees the cancellation', async () => {
  const repo = makeRepo();
  const running = run(repo, PAUSE);
  await until('the first line', () => running.printed().includes('\npaused\n'));

  running.child.kill('SIGINT');

  const { code, stdout } = await running;
  const [, id] = /runtree logs -f (\w+)\n.*runtree cancel \1/.exec(stdout);
  expect([code, (await (await latest()).read()).status]).toEqual([130, 'running']);

  const following = cli(repo, ['logs', '-f', id]);
  await until('the log', () => following.printed().includes('paused'));
  await cli(repo, ['cancel', id]);
  expect(await following).toMatchObject({ code: 3, stdout: expect.stringContaining(`Run ${id} cancelled`) });
});

describe('apply changes nothing', () => {
  const script =
    'echo agent > a.txt; echo agent > b.txt; mkdir docs; echo agent > docs/new.md; echo agent > tool';

  test.each([
    ['an edited line', { 'b.txt': 'mine\n' }, 'b.txt'],
    ['a file of the same name', { 'docs/new.md': 'mine\n' }, 'docs/new.md'],
    ['a file where a folder must go', { docs: 'mine\n' }, 'docs is in the way'],
    ['a folder where a file must go', { 'tool/mine.txt': 'mine\n' }, 'tool/mine.txt is in the way'],
  ])('on a clash with %s', async (_, files, message) => {
    const repo = makeRepo({ 'a.txt': 'a\n', 'b.txt': 'b\n' });
    const { id } = (await run(repo, script, '--json')).json();
    const before = fingerprint(repo.write(files));

    expect(await cli(repo, ['apply', id])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(message),
    });
    expect(fingerprint(repo)).toEqual(before);
  });

  test('in another repository, unless forced', async () => {
    const { id } = (await run(makeRepo(), 'echo new > new.txt', '--json')).json();
    const other = makeRepo({ 'other.txt': 'x\n' });

    expect((await cli(other, ['apply', id])).stderr).toContain('another repository');
    expect(existsSync(join(other.path, 'new.txt'))).toBe(false);
    await cli(other, ['apply', id, '--force']);
    expect(other.read('new.txt')).toBe('new\n');
  });
});

test('apply turns files into folders and back, and carries bytes that are not text', async () => {
  const repo = makeRepo({ file: 'some content\n', 'folder/inner': 'other\n' });
  const script = String.raw`mv file moved; mkdir file; mv moved file/inner; rm -r folder; printf 'caf\351\n' > folder`;
  const { id } = (await run(repo, script, '--json')).json();

  expect((await cli(repo, ['diff', id])).bytes.equals(await api.get(`/runs/${id}/diff`))).toBe(true);
  expect((await cli(repo, ['apply', id])).stderr).toBe('');
  expect([repo.read('file/inner'), repo.read('folder', 'latin1')]).toEqual(['some content\n', 'café\n']);
});

test('files that git is told to overlook are uploaded, and what cannot be is named', async () => {
  const repo = makeRepo({
    'a.txt': 'a\n',
    'b.txt': 'b\n',
    'c.enc': 'c\n',
    '.gitattributes': '*.enc filter=crypt\n',
  });
  repo.git('update-index', '--assume-unchanged', 'a.txt');
  repo.git('update-index', '--skip-worktree', 'b.txt');
  repo.write({ 'a.txt': 'seen\n', 'b.txt': 'too\n', 'sub/x': 'x\n' }).git('init', 'sub');

  const { stdout, stderr } = await run(repo, 'cat a.txt b.txt');

  expect(stdout).toContain('\nseen\ntoo\n');
  expect(stderr).toMatch(/sub\/ is a repository of its own[^]*git filter, such as c.enc/);
  expect((await run(makeRepo(), 'true')).stderr).toBe('');
});

test('apply adds a line among identical ones only once, and can leave files out', async () => {
  const repo = makeRepo({ 'a.txt': 'same\n'.repeat(12) });
  const { id } = (await run(repo, 'sed -i 6inew a.txt; echo agent > junk.pyc', '--json')).json();
  repo.write({ 'junk.pyc': 'mine\n' });

  await cli(repo, ['apply', id, '--exclude=*.pyc']);
  await cli(repo, ['apply', id, '--exclude=*.pyc']);

  expect([repo.read('a.txt').match(/new/g), repo.read('junk.pyc')]).toEqual([['new'], 'mine\n']);
});

test('a reader that leaves early does not make a run look successful', async () => {
  const running = run(makeRepo(), 'seq 100000; exit 1');
  running.child.stdout.once('data', () => running.child.stdout.destroy());

  expect((await running).code).toBe(141);
});
