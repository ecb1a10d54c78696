import { startBatch } from '../support/batch';
import { forgeProxy } from '../support/forge-proxy';
import { FORGES, startWithPeople } from '../support/forges';
import { cloneOf } from '../support/forges/clone';
import { refusePushesToMain } from '../support/forges/merging';
import { httpGitServer } from '../support/git-server';
import { makeRepo } from '../support/repo';
import { sharedStack } from '../support/stack';
import { madeUpToken } from '../support/tokens';
import { until } from '../support/until';

const STATUS = 'runtree/verified';
const writes = (name) => `echo ${name} > ${name}.txt; echo Wrote ${name}`;

let stack, api;
beforeAll(async () => (stack = await sharedStack()));
beforeEach(async () => (api = await stack.newWorkspace()));

const landingsOf = async (batch) =>
  (await batch.tree()).children.filter(({ spec }) => spec.type === 'landing');
const landing = (batch, what, matches) =>
  until(what, async () => (await landingsOf(batch)).findLast(matches), 100);
const waitsFor = (batch, pattern, after?) =>
  landing(
    batch,
    `a landing to wait for ${pattern}`,
    (run) => run.status === 'waiting' && run.id !== after?.id && pattern.test(run.message),
  );
const ended = ({ id }) => api.handle({ id }).finished();

async function onForge(kind) {
  const world = await startWithPeople(kind);
  const repo = await world.newRepo();
  const project = await repo.as(world.bot).project(api);
  const itemFor = async (name) => ({
    prompt: writes(name),
    issue: { number: await repo.issue(`Add ${name}`) },
  });
  /** Runtree's comments that say so, once there is one. */
  const told = (number, text) =>
    until(`"${text}" on #${number}`, async () => {
      const found = (await repo.comments(number)).filter(({ body }) => body.includes(text));
      return found.length > 0 && found;
    });
  return {
    ...world,
    repo,
    project,
    itemFor,
    told,
    [Symbol.asyncDispose]: () => world.forge[Symbol.asyncDispose](),
  };
}

test.each(Object.keys(FORGES))(
  'on %s a protected base takes a round by one pull request, once its rules are met',
  async (kind) => {
    await using world = await onForge(kind);
    const { repo, project, itemFor, told, bob } = world;
    const items = { b: await itemFor('b'), c: await itemFor('c') };
    await repo.protect({ checks: [STATUS, 'ci'], approvals: 1 });
    const batch = await startBatch(api, items, { project, land: 'merge' });
    await batch.approve();

    const first = await waitsFor(batch, /must pass: ci|pipeline must succeed/);
    expect(await repo.statuses(first.commit)).toMatchObject([{ name: STATUS, state: 'success' }]);
    const moved = await repo.commit({ 'd.txt': 'd\n' });
    expect(await ended(first)).toMatchObject({ status: 'succeeded', outcome: 'moved' });

    const second = await waitsFor(batch, /must pass: ci|pipeline must succeed/, first);
    expect(second).toMatchObject({ originCommit: moved, pullRequest: { number: first.pullRequest.number } });
    await repo.status(second.commit, 'success');
    await waitsFor(batch, /approval|reviews/);
    expect(await repo.head()).toBe(moved);
    await repo.as(bob).review(second.pullRequest.number, 'Good', { event: 'APPROVED' });

    expect(await batch.finished()).toMatchObject({ status: 'succeeded', pullRequest: { state: 'merged' } });
    expect(await batch.states()).toEqual({ b: 'landed', c: 'landed' });
    expect((await ended(second)).output).toMatchObject({ commit: await repo.head(), isVerifiedTree: true });
    const receipt = await api.get(`/runs/${batch.id}/receipt`);
    const clone = await cloneOf(repo);
    expect(receipt).toMatchObject({
      ...{ commit: second.commit, tree: clone.git('rev-parse', 'main^{tree}'), verdict: 'verified' },
      approvers: [expect.any(String)],
      items: [
        { key: 'b', verdict: 'verified' },
        { key: 'c', verdict: 'verified' },
      ],
    });
    expect(clone.git('rev-list', '--count', '--no-merges', `${moved}..main`)).toBe('2');
    for (const { issue } of Object.values(items)) {
      expect(await told(issue.number, 'This has landed on `main`')).toHaveLength(1);
      expect(await repo.issueState(issue.number)).toBe('closed');
    }
  },
  240_000,
);

test('a fast-forward whose answer is lost has landed, although the base has gone on since', async () => {
  const repo = makeRepo();
  repo.git('config', 'receive.denyCurrentBranch', 'updateInstead');
  const before = repo.git('rev-parse', 'main');
  await using server = await httpGitServer('http', { token: undefined });
  const url = new URL(server.urlOf(repo));
  let isPushed = false;
  let later;
  await using proxy = await forgeProxy(url.origin, (call) => {
    if (/^POST .*git-receive-pack/.test(call)) {
      isPushed = true;
      return 'drop';
    }
    if (isPushed) later ??= repo.commit({ 'd.txt': 'd\n' });
  });
  const project = await api.project(proxy.url + url.pathname);
  const batch = await startBatch(api, { b: writes('b') }, { project, land: 'merge' });
  const { commit } = await batch.approval();
  await batch.approve();

  expect(await batch.finished()).toMatchObject({ status: 'succeeded' });
  expect(await landingsOf(batch)).toMatchObject([
    { outcome: 'landed', output: { commit, isVerifiedTree: true } },
  ]);
  expect(repo.git('rev-list', 'main').split('\n')).toEqual([later, commit, before]);
});

test('a fast-forward closes the issues, also one whose change was there, and shows a waived command as unverified', async () => {
  await using world = await onForge('github');
  const { repo, project, itemFor, told } = world;
  const items = { b: await itemFor('b'), again: await itemFor('b') };
  const batch = await startBatch(api, items, {
    project,
    land: 'merge',
    verify: { test: 'true', lint: 'false' },
  });
  const approval = await batch.approval();
  expect(await api.get(`/runs/${approval.id}/receipt`)).toMatchObject({
    approvers: [],
    waived: [],
    items: [{ key: 'b' }, { key: 'again' }],
  });
  const { decidedBy } = await batch.approve({ waive: ['lint'] });
  await batch.finished();

  expect([await repo.head(), await repo.pullRequests()]).toEqual([approval.commit, []]);
  expect(await repo.statuses(approval.commit)).toMatchObject([
    { name: STATUS, description: expect.stringMatching(/^Passed, with .* \(test\)\. Unverified: lint\.$/) },
  ]);
  const [{ id }] = await landingsOf(batch);
  expect(await api.get(`/runs/${id}/receipt`)).toMatchObject({
    approvers: [decidedBy],
    waived: [{ command: 'lint', by: decidedBy }],
  });
  await told(1, `This has landed on \`main\` with ${approval.commit}`);
  await told(2, 'was there already');
  expect([await repo.issueState(1), await repo.issueState(2)]).toEqual(['closed', 'closed']);
});

test('a landing that waits ends honestly when it is cancelled, pushed to, or merged onto another base', async () => {
  await using world = await onForge('github');
  const { repo, forge, itemFor, told } = world;
  await repo.protect({ checks: ['ci'] });
  let moved;
  await using proxy = await forgeProxy(forge.url, async (call) => {
    if (/^PUT .*\/merge$/.test(call)) moved ??= await repo.commit({ 'd.txt': 'd\n' });
  });
  const project = await api.patch(`/projects/${world.project.id}`, {
    forge: { ...world.project.forge, apiUrl: `${proxy.url}/api/v3` },
  });
  const before = await repo.head();
  const batch = await startBatch(api, { b: await itemFor('b') }, { project, land: 'merge' });
  await batch.approve();

  const first = await waitsFor(batch, /must pass: ci/);
  await api.handle(first).cancel();
  expect(await ended(first)).toMatchObject({ status: 'cancelled', message: 'Nothing has landed.' });

  await batch.approve();
  const second = await waitsFor(batch, /must pass: ci/, first);
  const theirs = await repo.commit({ 'e.txt': 'e\n' }, { branch: second.branch });
  await repo.status(theirs, 'success');
  expect((await ended(second)).failure.message).toMatch(/^Somebody has changed runtree\//);
  expect([await repo.head(), await repo.head(second.branch)]).toEqual([before, theirs]);

  await repo.close(second.pullRequest.number, 'pull_request');
  repo.state.git.git('branch', '--delete', '--force', second.branch);
  await batch.approve();
  const third = await waitsFor(batch, /must pass: ci/, second);
  await repo.status(third.commit, 'success');

  const failure = { code: 'landed_unverified', message: expect.stringContaining('HAS NOT BEEN VERIFIED') };
  expect(await ended(third)).toMatchObject({ status: 'failed', outcome: 'landed', failure });
  expect(await batch.finished()).toMatchObject({ status: 'failed', failure });
  expect(await batch.states()).toEqual({ b: 'landed' });
  await told(1, 'not the one that was verified');
}, 240_000);

test('red CI merges nothing, a check that is red on the base too is no fault, and a closed pull request ends the round', async () => {
  await using world = await onForge('github');
  const { repo, project } = world;
  await repo.protect({ approvals: 1 });
  const before = await repo.head();
  await repo.status(before, 'failure', { name: 'links' });
  const batch = await startBatch(api, { b: writes('b') }, { project, land: 'merge' });
  await batch.approve();

  const first = await waitsFor(batch, /reviews/);
  await repo.status(first.commit, 'failure', { name: 'links' });
  await repo.status(first.commit, 'failure', { name: 'e2e', description: '1 failed' });
  expect(await ended(first)).toMatchObject({
    failure: { code: 'checks_failed' },
    output: { checks: [{ name: 'e2e', description: '1 failed' }] },
  });

  await repo.status(first.commit, 'success', { name: 'e2e' });
  await batch.approve();
  const second = await waitsFor(batch, /reviews/, first);
  await repo.close(second.pullRequest.number, 'pull_request');
  expect(await ended(second)).toMatchObject({ failure: { code: 'rejected' } });
  await batch.finished();
  expect([await batch.states(), await repo.head()]).toEqual([{ b: 'left_out' }, before]);
}, 240_000);

test("an administrator's token skips no review, a cancelled item is not merged, and a person's merge closes the issues", async () => {
  await using world = await onForge('github');
  const { repo, forge, itemFor, told, bob } = world;
  await repo.protect({ approvals: 1 });
  let beforeMerge;
  await using proxy = await forgeProxy(forge.url, async (call) => {
    if (/^GET .*\/branches\/main$/.test(call)) await beforeMerge?.();
  });
  const project = await api.patch(`/projects/${world.project.id}`, {
    forge: { ...world.project.forge, apiUrl: `${proxy.url}/api/v3` },
  });
  const before = await repo.head();
  const batch = await startBatch(api, { b: await itemFor('b') }, { project, land: 'merge' });
  await batch.approve();

  const first = await waitsFor(batch, /reviews/);
  beforeMerge = async () => {
    beforeMerge = undefined;
    await repo.as(bob).review(first.pullRequest.number, 'Good', { event: 'APPROVED' });
    await api.post(`/runs/${batch.id}/batch/items/b/cancel`, {});
  };
  expect(await ended(first)).toMatchObject({ status: 'cancelled' });
  expect(await repo.head()).toBe(before);

  await repo.merge(first.pullRequest.number);
  await told(1, 'This has landed on `main`');
  expect(await repo.issueState(1)).toBe('closed');
}, 240_000);

test('a base that refuses the push, though the forge shows no rule, takes the round by a pull request', async () => {
  await using world = await onForge('gitlab');
  const { repo, project } = world;
  refusePushesToMain(repo.state);
  const batch = await startBatch(api, { b: writes('b') }, { project, land: 'merge' });
  await batch.approve();

  expect(await batch.finished()).toMatchObject({ status: 'succeeded', pullRequest: { state: 'merged' } });
  expect(await repo.read('b.txt')).toBe('b\n');
});

test("a round's pull request tells of each item and of what is missing, and holds no token", async () => {
  await using world = await onForge('gitlab');
  const { repo, project, itemFor, told } = world;
  const items = { b: await itemFor('b'), broken: 'exit 1', leak: `echo ${madeUpToken()} > .env` };
  const before = await repo.head();
  const batch = await startBatch(api, items, { project, title: 'Tuesday night' });
  await batch.approve();

  const refused = await landing(batch, 'a refusal', ({ failure }) => failure);
  expect(refused.failure).toEqual({
    code: 'token_in_work',
    message: expect.stringContaining('That comes with leak.'),
  });
  expect(repo.state.git.git('branch', '--list', 'runtree/*')).toBe('');

  await batch.approve({ items: ['b'] });
  const { pullRequest, commit, branch } = await landing(
    batch,
    'a pull request',
    ({ outcome }) => outcome === 'published',
  );
  await batch.reject();
  await batch.finished();

  const [pull, ...others] = await repo.pullRequests();
  expect([pull.title, others, await repo.head(), await repo.head(branch)]).toEqual([
    'Tuesday night',
    [],
    before,
    commit,
  ]);
  expect(pull.body).toMatch(
    /Passed: `test`[^]*`Add b` · Closes #1 · \$0\.00[^]*Not in this pull request[^]*: The work failed/,
  );
  expect(await repo.statuses(commit)).toMatchObject([{ name: STATUS, state: 'success' }]);
  await told(1, pullRequest.url);
  expect(await repo.issueState(1)).toBe('open');

  await repo.merge(pull.number);
  await told(1, 'This has landed on `main`');
  expect([await repo.issueState(1), (await batch.item('b')).state]).toEqual(['closed', 'landed']);
}, 240_000);
