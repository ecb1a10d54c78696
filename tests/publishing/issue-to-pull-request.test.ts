import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PACKAGE_ROOT } from '../../server/settings';
import { startGitea } from '../support/gitea';
import { bash, say, scriptedModel } from '../support/model';
import { sharedStack } from '../support/stack';
import { until } from '../support/until';
import { sh, workflowFile, workflowHandle } from '../support/workflow';

const APP = {
  'package.json': JSON.stringify({ scripts: { test: 'sh test/check.sh' } }),
  'test/check.sh': 'grep works app.txt',
  'app.txt': 'broken\n',
};

let stack, api, gitea, ann, bot;
beforeAll(async () => {
  stack = await sharedStack();
  gitea = await startGitea();
  [ann, bot] = [await gitea.user('ann'), await gitea.user('bot')];
});
beforeEach(async () => (api = await stack.newWorkspace()));
afterAll(() => gitea.stop());

async function onGitea(name, files = {}) {
  const repo = await ann.repo(name, { ...APP, ...files });
  await repo.addCollaborator(bot);
  return { repo, project: await repo.as(bot).project(api) };
}

const example = (name) =>
  api.post('/workflows', { source: readFileSync(join(PACKAGE_ROOT, 'examples', `${name}.yaml`), 'utf8') });

/** Oldest first. */
const roots = async () => (await api.get('/runs?parentRunId=none')).items.reverse();
const nthRoot = async (index) =>
  workflowHandle(api, await until(`run ${index}`, async () => (await roots())[index]));

async function listen(repo, trigger) {
  const { hookUrl, secret, id } = await api.post('/triggers', {
    kind: 'git',
    registerWebhook: false,
    ...trigger,
  });
  await repo.webhook(hookUrl, secret);
  return async () => (await api.get(`/triggers/${id}/deliveries?limit=100`)).items;
}

test('a label leads to a pull request, and a failed check and a review each to a further commit', async () => {
  const { repo, project } = await onGitea('shop');
  await repo.requireChecks(['lint']);
  await using model = await scriptedModel(api, ({ prompt }) => {
    const line = /Say please|Lint: line 1/.exec(prompt)?.[0] ?? 'works';
    return [bash(`echo '${line}' >> app.txt`), say(`Added "${line}"`)];
  });
  const { id: workflowId } = await example('fix-issue');
  await listen(repo, { event: 'issue_labelled', workflowId, projectIds: [project.id] });
  const issue = await repo.issue('The app is broken', 'It should work.');

  await repo.label(issue, 'runtree');
  const run = await nthRoot(0);
  await run.at('review');
  expect([model.userText(), await repo.pullRequests()]).toEqual([
    expect.stringContaining('It should work.'),
    [],
  ]);
  const { commit: first } = await run.decide('review', 'approve');
  await run.at('ci');
  const [{ number, head, title, body }] = await repo.pullRequests();
  expect([head.sha, title]).toEqual([first, 'The app is broken']);
  expect(body).toMatch(
    /tests fail without this change.*`test`: passed.*`admin` chose `approve`.*claim.*Added "works".*Closes #1/s,
  );

  await repo.status(first, 'failure', { name: 'lint', description: 'Lint: line 1' });
  const { commit: second } = await run.decide('review', 'approve');
  await run.at('ci');
  await repo.status(second, 'success', { name: 'lint' });
  expect(await run.path()).toEqual([
    ...['fix:succeeded', 'test:succeeded', 'review:approve', 'ship:succeeded', 'ci:failed'],
    ...[
      'fix:succeeded',
      'test:succeeded',
      'review:approve',
      'ship:succeeded',
      'ci:succeeded',
      'done:succeeded',
    ],
  ]);
  expect(await run.read()).toMatchObject({ triggerKind: 'git', output: { pullRequest: { number } } });

  const theirs = await repo.commit({ 'notes.txt': 'Mine' }, { branch: head.ref });
  await repo.review(number, 'Nearly', { comments: [{ path: 'app.txt', line: 2, body: 'Say please' }] });
  const abandoned = await nthRoot(1);
  await abandoned.at('review');
  await abandoned.cancel();
  await abandoned.finished();
  const revision = await abandoned.replay();
  const { commit: third } = await revision.decide('review', 'approve');
  await revision.at('ci');
  await repo.status(third, 'success', { name: 'lint' });

  expect(await revision.path()).toEqual([
    ...[
      'fix:succeeded',
      'test:succeeded',
      'review:approve',
      'ship:succeeded',
      'ci:succeeded',
      'done:succeeded',
    ],
  ]);
  const commits = await repo.call('GET', `/commits?sha=${head.ref}`);
  expect(commits.map(({ sha }) => sha).slice(0, 4)).toEqual([third, theirs, second, first]);
  expect(await repo.read('app.txt', head.ref)).toBe('broken\nworks\nLint: line 1\nSay please\n');
  expect(model.userText(-1)).toContain('It should work.');
  expect(await repo.pullRequests()).toMatchObject([
    { body: expect.stringContaining(`found** on ${third.slice(0, 8)}`) },
  ]);
  await until('the result', async () =>
    (await repo.comments(number)).some(({ body }) => body.includes(revision.id)),
  );
  expect([(await repo.comments(issue)).length, (await roots()).length]).toEqual([1, 3]);
}, 300_000);

test('failed CI sends a task back to its branch, as often as the trigger allows', async () => {
  const { repo, project } = await onGitea('bounded');
  const script =
    'jq -r \'.message // "first"\' "$RUNTREE_FEEDBACK" | grep -o -m1 "first\\|Too slow" >> app.txt';
  const run = await api.start(script, { project, gitWorkflow: 'pull_request' });
  const deliveries = await listen(repo, { event: 'follow_up', taskId: run.taskId, maxFollowUps: 1 });
  const { commit, branch, pullRequest } = await run.finished();

  await repo.status(commit, 'failure', { description: 'Too slow' });
  const revised = await (await nthRoot(1)).finished();
  await repo.status(revised.commit, 'failure', { description: 'Too slow' });

  expect(revised).toMatchObject({
    status: 'succeeded',
    taskId: run.taskId,
    originCommit: commit,
    branch,
    pullRequest,
  });
  expect(await repo.read('app.txt', branch)).toBe('broken\nfirst\nToo slow\n');
  await until('the refusal', async () =>
    JSON.stringify(await deliveries()).includes('has had its 1 follow-up'),
  );
  expect(await roots()).toHaveLength(2);
});

test('"/runtree this conflicts" has the base merged, in a pull request that follows the template', async () => {
  const template = '## Summary\n\n## Testing\n\n- [ ] I ran it\n';
  const { repo, project } = await onGitea('clash', { '.gitea/pull_request_template.md': template });
  await repo.commit({ 'notes.txt': 'Released' }, { branch: 'release', from: 'main' });
  await using model = await scriptedModel(api, ({ prompt }) =>
    prompt.includes('this conflicts')
      ? [bash('git fetch; git merge origin/release; echo works twice > app.txt'), say('Merged')]
      : [bash('echo works > app.txt; echo @all > .gitea/pull_request_template.md'), say('Mended')],
  );
  const nodes = `
    fix: { kind: agent, prompt: Resolve the issue., next: test }
    test: { kind: gate, run: npm test, protect: [test], next: ship }
    ship: { kind: end, gitWorkflow: pull_request }`;
  const { id: workflowId } = await api.post('/workflows', {
    source: workflowFile(nodes),
    projectId: project.id,
  });
  await listen(repo, { event: 'follow_up', workflowId, projectIds: [project.id] });
  const issue = { number: await repo.issue('The app is broken') };
  const run = workflowHandle(api, await api.post(`/workflows/${workflowId}/runs`, { issue, ref: 'release' }));
  const { commit, branch, pullRequest } = await run.finished();
  const files = { 'app.txt': 'twice\n', 'test/check.sh': 'grep twice app.txt' };
  const moved = await repo.commit(files, { branch: 'release' });

  await repo.comment(pullRequest.number, '/runtree this conflicts');

  expect(await (await nthRoot(1)).finished()).toMatchObject({
    failure: null,
    changes: { files: 1, merged: 'release' },
  });
  const [merge, ...older] = await repo.call('GET', `/commits?sha=${branch}`);
  expect(merge.parents.map(({ sha }) => sha)).toEqual([commit, moved]);
  expect(older.find(({ sha }) => sha === commit).commit.message).toMatch(
    /^The app is broken\n\nMade in Runtree by claude/,
  );
  const [{ body }] = await repo.pullRequests();
  expect(body).toMatch(
    /## Summary\n\n.*claim\*\*\n\n```\nMended.*Merged.*## Testing\n\n.*`test`: passed\n\n- \[ ] I ran it/s,
  );
  await repo.merge(pullRequest.number);
  expect([await repo.read('app.txt', 'release'), model.requests.length]).toEqual(['works twice\n', 4]);
}, 300_000);

test('a revision keeps an earlier approval, and its replay with other inputs asks again', async () => {
  const { repo, project } = await onGitea('asked');
  const nodes = `
    ask: { kind: human, message: 'Deploy to \${{ inputs.env }}?', next: work }
    work: ${sh('date +%N >> app.txt', 'next: ship')}
    ship: { kind: end, gitWorkflow: pull_request, requires: [] }`;
  const source = workflowFile(nodes, 'inputs: { env: { default: staging } }');
  const { id: workflowId } = await api.post('/workflows', { source, projectId: project.id });
  await listen(repo, { event: 'follow_up', workflowId, projectIds: [project.id] });
  const run = workflowHandle(api, await api.post(`/workflows/${workflowId}/runs`, {}));
  await run.decide('ask', 'approve');
  await repo.status((await run.finished()).commit, 'failure', { description: 'Too slow' });
  const revision = await nthRoot(1);
  expect(await revision.path()).toEqual(['ask:approve', 'work:succeeded', 'ship:succeeded']);

  const replay = await revision.replay({ inputs: { env: 'prod' } });

  expect((await replay.decide('ask', 'approve')).spec.message).toBe('Deploy to prod?');
  await replay.at('work', 'succeeded');
  expect((await replay.finished()).failure).toBeNull();
});

test('two nights over three repositories leave one pull request in each that had updates', async () => {
  const outdated = { 'outdated.json': '{"left-pad": {"latest": "2.0.0"}}' };
  const fleet = [
    await onGitea('a', outdated),
    await onGitea('b', outdated),
    await onGitea('c', { 'outdated.json': '{}' }),
  ];
  await using model = await scriptedModel(api, [bash('echo works $(date +%N) > app.txt'), say('Updated')]);
  const trigger = await api.post('/triggers', {
    kind: 'schedule',
    cron: '0 3 29 2 *',
    workflowId: (await example('nightly-dependencies')).id,
    projectIds: fleet.map(({ project }) => project.id),
    inputs: { check: 'cat outdated.json' },
  });
  const night = async (count) => {
    await api.post(`/triggers/${trigger.id}/run`);
    await nthRoot(3 * count - 1);
    const runs = await Promise.all((await roots()).slice(-3).map((run) => api.handle(run).finished()));
    return fleet.map(({ project }) => runs.find(({ projectId }) => projectId === project.id));
  };

  const first = await night(1);
  const moved = await fleet[0].repo.commit({ 'news.txt': 'x' });
  const second = await night(2);

  expect([...first, ...second].map(({ status }) => status)).toEqual(Array(6).fill('succeeded'));
  expect(await Promise.all(fleet.map(({ repo }) => repo.pullRequests()))).toMatchObject([
    ...[0, 1].map((index) => [{ title: 'Update dependencies', head: { ref: first[index].branch } }]),
    [],
  ]);
  const [top, below] = await fleet[0].repo.call('GET', `/commits?sha=${first[0].branch}`);
  expect([top.sha, below.sha, await fleet[1].repo.head(first[1].branch)]).toEqual([
    second[0].commit,
    moved,
    second[1].commit,
  ]);
}, 300_000);
