// A batch on a real stack, with a plain git remote. The rules themselves are tested in rules.test.ts and nights.test.ts.
import { ASK } from '../messages/support';
import { batchHandle, startBatch } from '../support/batch';
import { CALL_USD, SONNET, spendsForever, WAIT } from '../support/claude';
import { startWithPeople } from '../support/forges';
import { bash, say, scriptedModel } from '../support/model';
import { makeRepo } from '../support/repo';
import { sharedStack } from '../support/stack';
import { until } from '../support/until';

let api, remote, project;
beforeEach(async () => {
  api = await (await sharedStack()).newWorkspace();
  remote = makeRepo({ 'list.txt': 'first\n' }).clone('--bare');
  project = await api.project(remote.path);
});

function pushToBase(files) {
  const clone = remote.clone();
  const commit = clone.commit(files);
  clone.git('push');
  return commit;
}

const filesOnBase = () => remote.git('ls-tree', '--name-only', 'main').split('\n');
const decide = (approval, decision) => api.send('POST', `/runs/${approval.id}/decision`, decision);
const refusal = (status, detail) => ({ status, body: { detail: expect.stringContaining(detail) } });

test('a subset lands on a base that has moved, under a waiver, and the rest forms the next round', async () => {
  const batch = await startBatch(
    api,
    {
      totals: 'echo 3 > totals.txt',
      export: { prompt: 'cp totals.txt export.txt', needs: ['totals'] },
      broken: 'exit 7',
      mail: { prompt: 'touch mail.txt', needs: ['broken'] },
    },
    { project, land: 'merge', verify: { lint: 'test -e export.txt -a -e never.txt' } },
  );
  const first = await batch.approval();
  const approve = { choice: 'approve', waive: ['lint'] };

  expect(await batch.batch()).toMatchObject({
    base: remote.git('rev-parse', 'main'),
    commit: first.commit,
    unverified: ['lint'],
    items: [
      {
        state: 'ready',
        isOffered: true,
        findings: expect.arrayContaining([expect.objectContaining({ key: 'unverified' })]),
      },
      { state: 'ready', isOffered: true },
      { state: 'failed', isOffered: false, reason: expect.stringMatching(/^Its script exited with code 7/) },
      { state: 'blocked', runId: null, reason: expect.stringContaining('It needs broken') },
    ],
  });
  expect(first).toMatchObject({ status: 'waiting', changes: { files: 2 } });
  expect(await decide(first, { choice: 'approve' })).toMatchObject(refusal(400, 'lint'));
  expect(await decide(first, { ...approve, items: ['export'] })).toMatchObject(refusal(400, 'need: totals'));
  expect(await decide(first, { ...approve, commit: first.originCommit })).toMatchObject(
    refusal(409, first.commit),
  );

  const moved = pushToBase({ 'theirs.txt': 'theirs\n' });
  await decide(first, { ...approve, commit: first.commit, items: ['totals'] });
  const second = await batch.approval(first);

  expect(filesOnBase()).toEqual(['list.txt', 'theirs.txt', 'totals.txt']);
  expect(remote.git('rev-parse', 'main~')).toBe(moved);
  expect(second.spec.offer.items).toMatchObject([{ key: 'export' }]);

  pushToBase({ 'more.txt': 'more\n' });
  await decide(second, approve);

  expect(await batch.finished()).toMatchObject({
    status: 'succeeded',
    outcome: 'partial',
    message: '2 landed, 1 failed, 1 blocked',
  });
  expect((await batch.runsOf('_landing')).map(({ outcome }) => outcome)).toEqual([
    'landed',
    'moved',
    'landed',
  ]);
  expect(await batch.runsOf('_approval')).toHaveLength(2);
  expect((await batch.texts('notice')).slice(-5, -1)).toEqual([
    'Landing export.',
    expect.stringMatching(/^The items are held back, since the base has moved/),
    'Putting 1 approved item together on the present base.',
    'Landing export, now verified on the base that has moved.',
  ]);
  expect(remote.git('rev-parse', 'main')).toBe((await batch.node('_verify')).commit);
  expect(filesOnBase()).toContain('export.txt');
}, 300_000);

test('an item that clashes, and one that fails only with another, are sent back, and all land together', async () => {
  const batch = await startBatch(
    api,
    {
      apples: 'echo apples >> list.txt',
      pears: 'echo pears >> list.txt',
      crate: 'if grep -q logTail $RUNTREE_FEEDBACK; then touch large-crate.txt; else touch crate.txt; fi',
    },
    { project, land: 'merge', verify: { fits: '! { grep apples list.txt && test -e crate.txt; }' } },
  );
  const { commit } = await batch.approval();
  await batch.approve({ commit });

  expect(await batch.finished()).toMatchObject({ outcome: 'succeeded', message: '3 landed' });
  expect(remote.git('rev-parse', 'main')).toBe(commit);
  expect(remote.git('show', 'main:list.txt')).toBe('first\napples\npears');
  expect(filesOnBase()).toEqual(['large-crate.txt', 'list.txt']);
  expect(await batch.texts('notice')).toEqual([
    expect.stringMatching(/^Verifying the base/),
    'The base is green. Work begins on 3 items.',
    'Putting 3 items together.',
    'crate fails on top of the items before it, and goes back to its agent.',
    'Putting 3 items together.',
    'pears clashes with what comes before it, in list.txt, and goes back to its agent.',
    'Putting 3 items together.',
    'Waiting for a decision on 3 items.',
    'Landing apples, pears, crate.',
    `Pushed ${commit.slice(0, 8)} to main`,
  ]);
}, 300_000);

test('readyBy does not wait for a late item, and cancelling the batch stops it and lands nothing', async () => {
  const items = { quick: 'touch quick.txt', late: WAIT };
  const batch = await startBatch(api, items, { project, land: 'merge', readyBy: '1s' });
  const approval = await batch.approval();
  expect(await batch.states()).toEqual({ quick: 'ready', late: 'working' });

  await batch.cancel();

  expect(await batch.finished()).toMatchObject({ status: 'cancelled', message: '2 left out' });
  expect((await batch.tree()).children.filter(({ finishedAt }) => !finishedAt)).toEqual([]);
  expect(await decide(approval, { choice: 'approve' })).toMatchObject(refusal(409, 'cancelled'));
  expect(filesOnBase()).toEqual(['list.txt']);
}, 300_000);

test('a tight budget finishes the first item, keeps a share for mending, and says why the last never began', async () => {
  await using model = await scriptedModel(api, ({ prompt }) =>
    prompt.includes('Be thrifty') ? [bash('touch thrifty.txt'), say('Done')] : spendsForever(),
  );
  const items = { thrifty: 'Be thrifty', lavish: 'Be lavish', last: 'Be thrifty too' };
  const settings = {
    project,
    ...SONNET,
    budget: { usd: 10 * CALL_USD },
    concurrency: 1,
    verify: { lint: 'true' },
  };
  const batch = await startBatch(api, items, settings);
  await batch.reject();

  expect(await batch.finished()).toMatchObject({
    status: 'failed',
    totalCostUsd: expect.closeTo(8 * CALL_USD, 8),
  });
  expect(model.requests).toHaveLength(8);
  expect((await batch.batch()).items).toMatchObject([
    { state: 'left_out', leftOutBy: expect.any(String), costUsd: expect.closeTo(2 * CALL_USD, 8) },
    { state: 'failed', reason: expect.stringMatching(/The batch, .* has reached its budget/) },
    {
      state: 'left_out',
      runId: null,
      reason: expect.stringMatching(/^It did not begin, since the batch has spent/),
    },
  ]);
}, 300_000);

test('a first item that never finishes does not starve the next', async () => {
  await using model = await scriptedModel(api, ({ prompt }) =>
    prompt.includes('Be lavish') ? spendsForever() : [bash('touch thrifty.txt'), say('Done')],
  );
  const settings = { project, ...SONNET, budget: { usd: 10 * CALL_USD }, verify: { lint: 'true' } };
  const batch = await startBatch(api, { lavish: 'Be lavish', thrifty: 'Be thrifty' }, settings);
  await batch.approval();

  expect(await batch.states()).toEqual({ lavish: 'failed', thrifty: 'ready' });
  expect(model.requests).toHaveLength(10);
  await batch.cancel();
}, 300_000);

test('an answered and a reopened item wait for a second round, which a closed pull request withdraws', async () => {
  const world = await startWithPeople('github');
  await using _forge = world.forge;
  const repo = await world.newRepo();
  await using _model = await scriptedModel(api, ({ prompt }) => {
    const commands = {
      'Write more': 'echo more >> export.txt',
      'As bankers do': 'touch export.txt',
      Export: ASK,
    };
    const [, command] = Object.entries(commands).find(([words]) => prompt.includes(words));
    return [bash(command), say('Done')];
  });
  const items = {
    totals: 'touch totals.txt',
    export: { prompt: 'Export', ...SONNET, needs: ['totals'] },
    broken: 'touch broken.txt',
  };
  const verify = { lint: 'true', unit: "! test -e broken.txt || { echo 'not ok 1 - rounds up'; false; }" };
  const batch = await startBatch(api, items, { project: await repo.as(world.bot).project(api), verify });
  const tell = async (text, questionId?) =>
    api.post(`/runs/${(await batch.item('export')).runId}/messages`, { text, questionId });

  await batch.approve();
  const { pullRequest } = await batch.itemIs('totals', 'published');
  expect((await batch.item('broken')).reason).toMatch(
    /^The command `unit` fails on its work, in rounds up\. It exited/,
  );
  const [{ question }] = await api.all(`/runs?rootRunId=${batch.id}&asking=true`);
  await tell('As bankers do', question.id);
  const second = await batch.approval();
  await tell('Write more');
  const third = await batch.approval(second);
  expect(third.spec.offer).toMatchObject({ items: [{ key: 'export' }], published: [{ key: 'totals' }] });

  await repo.close(pullRequest.number, 'pull_request');
  await batch.finished();
  expect(await batch.states()).toEqual({ totals: 'left_out', export: 'blocked', broken: 'failed' });

  const next = batchHandle(api, await api.post(`/runs/${batch.id}/replay`));
  await next.approve();
  const { branch } = await next.finished();
  expect([await repo.read('export.txt', branch), (await repo.pullRequests()).length]).toEqual(['more\n', 2]);
}, 300_000);

test("an item's own budget also covers its mending", async () => {
  await using model = await scriptedModel(api, [bash('echo pears >> list.txt'), say('Done')]);
  const items = {
    apples: 'echo apples >> list.txt',
    pears: { prompt: 'Add pears', ...SONNET, budget: { usd: 2 * CALL_USD } },
  };
  const batch = await startBatch(api, items, { project, verify: { lint: 'true' } });

  expect((await batch.itemIs('pears', 'left_out')).reason).toMatch(
    /could not be mended.* The item .* has reached its budget/,
  );
  expect(model.requests).toHaveLength(2);
  await batch.cancel();
}, 300_000);

test('an item with which the setup fails is found, after the one before it has really run again', async () => {
  await api.patch(`/projects/${project.id}`, { setup: '! ls apples.txt pears.txt' });
  const items = { apples: 'touch apples.txt', pears: 'touch pears.txt' };
  const batch = await startBatch(api, items, { project, verify: { lint: 'true' } });
  const control = await until(
    'a control run',
    async () => (await batch.runsOf('_verify')).find(({ spec, finishedAt }) => spec.afresh && finishedAt),
    200,
  );

  expect(control).toMatchObject({ status: 'succeeded', children: [{ reusedFromRunId: null }] });
  expect((await batch.approval()).spec.offer.items).toMatchObject([{ key: 'apples' }]);
  expect(await batch.item('pears')).toMatchObject({
    state: 'left_out',
    reason: expect.stringContaining('fails on top of'),
  });
  await batch.cancel();
}, 300_000);
