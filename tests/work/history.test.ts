import { randomBytes } from 'node:crypto';
import { renameSync } from 'node:fs';
import { PAUSE } from '../support/api';
import { httpGitServer } from '../support/git-server';
import { makeRepo } from '../support/repo';
import { sharedStack } from '../support/stack';
import { sh, startWorkflow, workflowHandle } from '../support/workflow';

let stack, api;
beforeAll(async () => {
  stack = await sharedStack();
  api = await stack.newWorkspace();
});

const QUESTIONS = [
  ['log', '--format=%H %an'],
  ['blame', '--porcelain', 'a.txt'],
  ['describe'],
  ['describe', '--tags'],
];
const ASK = QUESTIONS.map((args) => `git ${args.map((arg) => `'${arg}'`).join(' ')}`).join('; ');
const answersOf = (repo) => QUESTIONS.flatMap((args) => repo.git(...args).split('\n'));
const sees = (id) => `git cat-file -e ${id} 2>/dev/null && echo seen || echo unseen`;

/** Returns it with the commit of a branch that is no part of main. */
function repoWithHistory(files = {}) {
  const repo = makeRepo({ 'a.txt': 'one\n', ...files });
  repo.git('tag', '--annotate', '--message=First', 'v1');
  repo.git('checkout', '-b', 'runtree/other');
  const other = repo.commit({ 'other.txt': 'theirs\n' });
  repo.git('tag', '--annotate', '--message=Other', 'elsewhere');
  repo.git('checkout', 'main');
  repo
    .write({ 'a.txt': 'one\ntwo\n' })
    .git('commit', '--all', '--message=Two', '--author=Ann <ann@example.com>');
  repo.git('tag', 'light');
  repo.commit({ 'b.txt': 'b\n' });
  return { repo, other };
}

test('git answers as at home, with an origin that holds no credential and shows no other work', async () => {
  const token = randomBytes(12).toString('hex');
  await using server = await httpGitServer('https', { token });
  const { repo, other } = repoWithHistory();
  await api.post('/secrets', { name: 'GIT', value: token });
  const project = await api.project(server.urlOf(repo), { credential: { kind: 'token', secret: 'GIT' } });
  // Puts the other branch in the worker's mirror.
  const onOther = await api.start('git status -sb; git rev-parse main', { project, ref: 'runtree/other' });
  const main = repo.git('rev-parse', 'main');
  expect(await onOther.output()).toEqual(['## runtree/other...origin/runtree/other', main]);
  repo.git('tag', '--annotate', '--message=Second', 'v2', 'light');

  const run = await api.start(
    `${ASK}; git rev-parse main origin/main origin/HEAD @{u} | uniq; git remote get-url origin; git tag | xargs
     git pull -q && git ls-remote --heads origin; git push 2>&1 | grep sandbox || true; git rev-parse --is-shallow-repository
     ${sees(other)}; git fsck 2>&1; grep -rl ${token.slice(0, 12)} .git /work/job/origin* /work/job/refs || echo clean`,
    { project },
  );

  expect(await run.output()).toEqual([
    ...answersOf(repo),
    ...[main, server.urlOf(repo), 'light v1 v2', `${main}\trefs/heads/main`],
    ...[expect.stringContaining('A sandbox cannot push'), 'false', 'unseen', 'clean'],
  ]);
  expect([(await run.read()).outcome, await run.texts('notice')]).toEqual(['unchanged', []]);
});

test("a workflow's nodes see the base as it began, and a replay sees it as it is, or as it was last seen", async () => {
  const { repo } = repoWithHistory();
  const [project, began] = [await api.project(repo.path), repo.git('rev-parse', 'main')];
  const look = 'git rev-parse main origin/main | uniq; git diff --name-only main...; git describe --abbrev=0';
  const run = await startWorkflow(
    api,
    `
    one: ${sh('echo c > c.txt', 'next: ask')}
    ask: { kind: human, next: two }
    two: ${sh(look)}`,
    { project },
  );
  await run.at('ask');
  const moved = repo.commit({ 'd.txt': 'd\n' });
  await run.decide('ask', 'approve');
  await run.finished();
  expect(await run.outputOf('two')).toEqual([began, 'c.txt', 'v1']);

  const replay = await run.replay({ fromRunId: (await run.node('two')).id });
  await replay.finished();
  expect(await replay.outputOf('two')).toEqual([moved, 'c.txt', 'v1']);

  renameSync(repo.path, `${repo.path}-away`);
  const path = `/runs/${(await replay.node('two')).id}/follow-up`;
  const followUp = workflowHandle(api, await api.post(path, { prompt: look }));
  await followUp.finished();
  expect(await followUp.outputOf('two')).toEqual([moved, 'c.txt', 'v1']);
  expect(await followUp.texts('notice')).toEqual([expect.stringContaining('as the earlier run saw them')]);
});

test('a long history is shared, is renewed as it grows, and serves the collector', async () => {
  const { repo, other } = repoWithHistory({ 'big.bin': randomBytes(3_000_000) });
  const project = await api.project(repo.path);
  const shared =
    'ls /runtree/history/pack | head -1; test $(du -sk /work/job/objects | cut -f1) -lt 100 && echo little';
  // A warm sandbox would be sent the history, and none has these limits.
  const cold = (pids) => ({ project, limits: { pids } });
  const [first, size] = await (await api.start(shared, { ...cold(901), ref: 'runtree/other' })).output();
  expect([first, size]).toEqual([expect.stringMatching(/^pack-/), 'little']);

  repo.commit({ 'c.txt': 'c\n' });
  const second = await api.start(`${shared}; ${sees(other)}; ${ASK}`, cold(902));
  expect(await second.output()).toEqual([first, 'little', 'unseen', ...answersOf(repo)]);

  repo.commit({ 'big.bin': randomBytes(3_000_000) });
  const script = `${shared}; ${sees(other)}; git describe; echo more >> a.txt; ${PAUSE}`;
  const third = await (await api.start(script, cold(903))).paused();
  await third.container.kill();
  const [renewed, ...rest] = await third.output();
  expect([renewed === first, ...rest]).toEqual([false, 'little', 'unseen', repo.git('describe'), 'paused']);
  expect(repo.patched(await third.diff()).read('a.txt')).toBe('one\ntwo\nmore\n');
});

test('a look at an old commit undoes nothing, and an edit there is left aside', async () => {
  const project = await api.project(repoWithHistory().repo.path);
  const script = `git worktree add -q /tmp/old light; git branch old v1; echo c > c.txt; git add .; git commit -qm Work
    git checkout -q v1; echo debug >> a.txt`;
  const run = await api.start(script, { project });

  expect(await run.finished()).toMatchObject({
    changes: { files: 1, additions: 1, deletions: 0 },
    message: expect.stringMatching(/^Work was left aside in the checkout at \w{8}\.$/),
  });
  expect(String(await run.diff())).toContain('+++ b/c.txt');
  expect(String(await api.get(`/runs/${run.id}/diff?aside=1`))).toMatch(/@@\n one\n\+debug\n$/);
});

test("an upload has its history and tags, and none of the user's other branches", async () => {
  const { repo: home, other } = repoWithHistory();
  const repo = home.clone();
  repo.git('checkout', '-b', 'mine');
  repo.commit({ 'c.txt': 'c\n' });
  const upload = async (from, script) => {
    const args = ['run', '--agent=command', '--detach', '--json', script];
    const started = await stack.cli(args, { cwd: from.path, env: { RUNTREE_TOKEN: api.token } });
    return api.handle(started.json()).output();
  };

  expect(
    await upload(repo, `${ASK}; git branch --show-current; git diff --name-only origin/main; ${sees(other)}`),
  ).toEqual([...answersOf(repo), 'mine', 'c.txt', 'unseen']);
  const shallow = home.clone('--depth=2', '--no-local').write({ 'c.txt': 'c\n' });
  expect(await upload(shallow, 'git log --format=%s')).toEqual(['Uncommitted changes', 'Change', 'Two']);
});

test("commits are by the project's author or git's variables, and are named after the work", async () => {
  const repo = makeRepo();
  const project = await api.project(repo.path, {
    author: { name: 'Shop "Q" Bot', email: 'bot@shop.example' },
  });
  const env = 'env: { GIT_AUTHOR_NAME: Ann, GIT_AUTHOR_EMAIL: ann@example.com }';
  const run = await startWorkflow(
    api,
    `
    fan:
      kind: workflow
      parallel:
        fix: ${sh('echo b > b.txt; git add .; GIT_AUTHOR_DATE= git commit -qm Own; echo c > c.txt', 'env: { GIT_AUTHOR_DATE: never }')}
        docs: ${sh('echo d > d.txt', `title: Write the docs, ${env}`)}
      next: ship
    ship: { kind: end, gitWorkflow: branch }`,
    { project, title: 'Add a CSV export' },
  );
  const { branch } = await run.finished();

  const bot = 'Shop "Q" Bot bot@shop.example';
  const log = repo.git('log', '--format=%s: %an %ae, %cn %ce', `main..${branch}`).split('\n');
  expect(log.sort()).toEqual([
    `Add a CSV export: ${bot}, ${bot}`,
    expect.stringMatching(/^Merge branch \w+: /),
    `Own: ${bot}, ${bot}`,
    `Write the docs: Ann ann@example.com, ${bot}`,
  ]);
  const merged = repo.git('log', '-1', '--format=%an', `${branch}^2`);
  expect(repo.git('log', '-1', '--format=%an, %ce', branch)).toBe(`${merged}, bot@shop.example`);
  const fix = await run.node('fix');
  expect(repo.git('log', '-1', '--format=%b', fix.commit)).toMatch(
    new RegExp(`step \`fix\`.*\n\nRuntree-Run: ${fix.id}$`),
  );
  expect(await api.handle(fix).texts('notice')).toEqual([expect.stringContaining('Git refuses')]);
});
