import { execFileSync } from 'node:child_process';
import { hash, randomBytes } from 'node:crypto';
import { applyPatch, hasPatch } from '../../cli/checkout/apply';
import { formatPointer, lfsPath, withContents } from '../../domain/sandbox/lfs';
import { sshGitServer, sshKey } from '../support/git-server';
import { startGitea } from '../support/gitea';
import { makeRepo } from '../support/repo';
import { sharedStack } from '../support/stack';
import { sh, startWorkflow } from '../support/workflow';

const ATTRIBUTES = { '.gitattributes': '*.psd filter=lfs diff=lfs merge=lfs -text\n' };
const oidOf = (content) => hash('sha256', content);
const pointerTo = (content) => formatPointer({ oid: oidOf(content), size: Buffer.byteLength(content) });

let stack, api, gitea, ann;
beforeAll(async () => {
  stack = await sharedStack();
  api = await stack.newWorkspace();
  gitea = await startGitea();
  ann = await gitea.user('ann');
});
afterAll(() => gitea.stop());

/** Gitea puts a file on such a path in LFS by itself. */
async function onGitea(name, files) {
  const repo = await ann.repo(name, { ...ATTRIBUTES, 'raw.png': 'raw\n' });
  await repo.commit(files);
  return repo;
}

function onDisk(files) {
  const repo = makeRepo({
    ...ATTRIBUTES,
    ...Object.fromEntries(files.map((text) => [`${text}.psd`, pointerTo(text)])),
  });
  return {
    repo,
    keep: (text, content = text) => repo.write({ [lfsPath('.git/lfs', oidOf(text))]: content }),
  };
}

test('files come from LFS, pass from node to node, and go back as pointers with their contents', async () => {
  const repo = await onGitea('art', { 'logo.psd': 'logo\n', 'old.psd': 'old\n' });
  expect(await repo.read('logo.psd')).toBe(pointerTo('logo\n'));
  const draw = `cat logo.psd; git status --short; git mv old.psd moved.psd; echo draft > new.psd; git add .; git commit -qm Draft
    seq 100000 > new.psd; echo more >> logo.psd; git lfs track '*.png' >/dev/null; mv raw.png lfs.png`;
  const run = await startWorkflow(
    api,
    `
    draw: ${sh(draw, 'next: look')}
    look: { kind: gate, run: 'cat logo.psd moved.psd lfs.png; wc -l < new.psd; git status --short', next: ship }
    ship: { kind: end, gitWorkflow: branch, branch: art }`,
    { project: await repo.project(api) },
  );

  expect((await run.finished()).failure).toBeNull();
  expect(await run.outputOf('draw')).toEqual(['logo']);
  expect(await run.outputOf('look')).toEqual(['logo', 'more', 'old', 'raw', '100000']);
  const media = (path, ref = 'art') => repo.call('GET', `/media/${path}?ref=${ref}`);
  expect([await repo.read('logo.psd', 'art'), await repo.read('lfs.png', 'art')]).toEqual(
    ['logo\nmore\n', 'raw\n'].map(pointerTo),
  );
  const [, draft] = await repo.call('GET', '/commits?sha=art');
  expect([await media('logo.psd'), await media('lfs.png'), await media('new.psd', draft.sha)]).toEqual([
    'logo\nmore\n',
    'raw\n',
    'draft\n',
  ]);
  expect(String(await run.diff())).toContain('+logo\n+more\n');
});

test('over SSH, the server names its LFS address and a token for it', async () => {
  const store = await onGitea('store', { 'logo.psd': 'logo' });
  const [key, commands] = [sshKey(), []];
  await using server = await sshGitServer(key, (command) => {
    commands.push(command.split(' ').at(-1));
    return { href: `${store.url}/info/lfs`, header: { Authorization: `Basic ${btoa(`ann:${ann.token}`)}` } };
  });
  await api.post('/secrets', { name: 'KEY', value: key.private });
  const credential = { kind: 'ssh', secret: 'KEY', knownHosts: server.knownHosts() };
  const project = await api.project(server.urlOf(onDisk(['logo']).repo), { credential });
  const run = await api.start('cat logo.psd; echo new > new.psd', { project, gitWorkflow: 'branch' });

  expect([await run.output(), (await run.read()).failure, commands]).toEqual([
    ['logo'],
    null,
    ['download', 'upload'],
  ]);
});

test('a file that is missing, damaged or too large stays a pointer, and the log names it', async () => {
  const { repo, keep } = onDisk(['good', 'lost', 'damaged']);
  repo.commit({ 'huge.psd': formatPointer({ oid: oidOf('huge'), size: 2 ** 40 }) });
  keep('good');
  keep('damaged', 'DAMAGED');
  const run = await api.start('grep -c ^oid *.psd', { project: await api.project(repo.path) });

  expect(await run.output()).toEqual(['damaged.psd:1', 'good.psd:0', 'huge.psd:1', 'lost.psd:1']);
  expect((await run.read()).outcome).toBe('unchanged');
  expect(await run.texts('notice')).toEqual([
    expect.stringMatching(/only pointers.*huge\.psd\. A checkout gets at most/),
    expect.stringMatching(/only pointers.*damaged\.psd, lost\.psd\./),
  ]);
});

test('the contents count towards the limit of the changes, and are searched for secrets', async () => {
  const secret = randomBytes(12).toString('hex');
  await api.post('/secrets', { name: 'DEPLOY', value: secret });
  const { repo } = onDisk([]);
  const settings = { project: await api.project(repo.path), gitWorkflow: 'branch', limits: { bundleMb: 1 } };

  const large = await api.start('head -c 2000000 /dev/urandom > big.psd; echo small > small.psd', settings);
  expect((await large.finished()).failure).toMatchObject({
    code: 'work_too_large',
    message: expect.stringContaining('except for big.psd'),
  });
  expect(repo.patched(await large.diff()).read('small.psd')).toBe('small\n');

  const leaky = await api.start(`echo ${secret} > key.psd`, settings);
  expect((await leaky.finished()).failure.code).toBe('secret_in_work');
  expect(() => repo.read(lfsPath('.git/lfs', oidOf(`${secret}\n`)))).toThrow('ENOENT');
});

test("a repository cannot send the work to another host's LFS server", async () => {
  const { repo } = onDisk([]);
  repo.commit({ '.lfsconfig': `[lfs]\n\turl = ${gitea.url}/ann/art.git/info/lfs\n` });
  const run = await api.start('echo new > new.psd', {
    project: await api.project(repo.path),
    gitWorkflow: 'branch',
  });

  expect((await run.finished()).failure).toMatchObject({
    code: 'publish_failed',
    message: expect.stringContaining('.lfsconfig names'),
  });
  expect(repo.git('branch', '--list', 'runtree/*')).toBe('');
});

test("the address in .lfsconfig is the base branch's, whatever a branch says", async () => {
  const { repo, keep } = onDisk(['logo']);
  repo.git('checkout', '-b', 'theirs');
  repo.commit({ '.lfsconfig': `[lfs]\n\turl = ${gitea.url}/ann/art.git/info/lfs\n` });
  repo.git('checkout', 'main');
  keep('logo');
  const project = await api.project(repo.path);
  const run = await api.start('cat logo.psd', { project, ref: repo.git('rev-parse', 'theirs') });

  expect([await run.output(), await run.texts('notice')]).toEqual([['logo'], []]);
});

test('an upload brings the files that the user has', async () => {
  const { repo } = onDisk(['logo']);
  // What git-lfs would do for this file.
  repo.git('config', 'filter.lfs.clean', `cat >/dev/null; git cat-file blob HEAD:%f`);
  repo.write({ 'logo.psd': 'logo' });
  const args = ['run', '--agent=command', '--detach', '--json', 'cat logo.psd'];
  const started = await stack.cli(args, { cwd: repo.path, env: { RUNTREE_TOKEN: api.token } });

  expect(await api.handle(started.json()).output()).toEqual(['logo']);
});

test('a diff has contents only for real pointers on LFS paths, so nothing can hide behind one', async () => {
  const repo = makeRepo({ ...ATTRIBUTES, 'test.js': 'old', 'moved.psd': 'old' });
  const from = repo.git('rev-parse', 'HEAD');
  const blob = repo.git('rev-parse', 'HEAD:test.js');
  repo.commit({ 'large.psd': 'x'.repeat(1000), 'new.txt': 'new' });
  const to = repo.commit({
    'real.psd': pointerTo('new'),
    'test.js': pointerTo('new'),
    'moved.psd': pointerTo('old'),
    'longer.psd': `${pointerTo('new')}echo more\n`,
    'header.psd': `${repo.git('rev-parse', 'HEAD:large.psd')} blob 1\n${pointerTo('new')}`,
  });
  const git = async (args, input) =>
    execFileSync('git', args, { cwd: repo.path, input, env: { PATH: process.env.PATH } })
      .toString()
      .trimEnd();
  const blobs = { [oidOf('old')]: blob, [oidOf('new')]: repo.git('rev-parse', 'HEAD:new.txt') };

  const tree = await withContents(git, { from, to }, async ({ oid }) => blobs[oid]);

  expect(repo.git('diff', '--name-only', to, tree)).toBe('real.psd');
});

test('a diff applies to a checkout with the LFS filter, and is then known to be there', () => {
  const { repo } = onDisk(['old']);
  const patch = Buffer.from(`${repo.write({ 'old.psd': 'new\n' }).git('diff')}\n`);
  const clean = String.raw`t=$(cat; echo .); t=${'${t%.}'}; printf 'version https://git-lfs.github.com/spec/v1\noid sha256:%.64s\nsize %s\n' "$(printf %%s "$t" | sha256sum)" ${'${#t}'}`;
  repo.write({ 'old.psd': 'old' }).git('config', 'filter.lfs.clean', clean);

  expect([hasPatch(repo.path, patch), applyPatch(repo.path, patch, [])]).toEqual([false, true]);
  expect([repo.read('old.psd'), hasPatch(repo.path, patch)]).toEqual(['new\n', true]);
  expect(applyPatch(repo.path, patch, [])).toBe(false);
});
