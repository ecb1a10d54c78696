import { batchHandle, startBatch } from '../support/batch';
import { forgeProxy } from '../support/forge-proxy';
import { FORGES } from '../support/forges';
import { addGitTrigger } from '../support/forges/git-trigger';
import { bash, say, scriptedModel } from '../support/model';
import { sharedStack } from '../support/stack';
import { until } from '../support/until';
import { sh, startWorkflow, workflowHandle } from '../support/workflow';

let stack, forge, ann;
beforeAll(async () => {
  stack = await sharedStack();
  forge = await FORGES.github();
  ann = await forge.user('ann');
});
afterAll(() => forge[Symbol.asyncDispose]());

/** Each name in `uses` needs a file. So the base can break the work by removing one, without a clash. */
const FILES = {
  'test.sh': 'for name in $(cat *.uses); do ls "$name" || exit 1; done',
  'a.uses': 'a\n',
  a: '',
  b: '',
};
const SHIP = 'ship: { kind: end, gitWorkflow: pull_request }';

async function setUp(name, settings = {}) {
  const api = await stack.newWorkspace();
  const repo = await ann.repo(name, FILES);
  const project = await repo.project(api, { verify: { test: 'sh test.sh' }, ...settings });
  const checks = async () => (await api.get('/runs?background=true&parentRunId=none')).items;
  return {
    ...{ api, repo, project, checks },
    publish: async (script, gate = 'run: sh test.sh') => {
      const nodes = `\n  work: ${sh(script, 'next: test')}\n  test: { kind: gate, ${gate}, next: ship }\n  ${SHIP}`;
      return (await startWorkflow(api, nodes, { project })).finished();
    },
    statusOn: (commit, base) =>
      until(
        `the status on ${base}`,
        async () =>
          (await repo.statuses(commit)).find(({ description }) => description.includes(base.slice(0, 8))),
        120,
      ),
    /** What the latest check says of the agent, once that has been decided. */
    sentBack: () =>
      until(
        'the word on the agent',
        async () =>
          (await api.handle((await checks())[0]).texts('notice')).find((text) => text.includes('its agent')),
        120,
      ),
    stateIs: (run, state) =>
      until(`the pull request to be ${state}`, async () => {
        return (await api.get(`/runs/${run.id}`)).pullRequest.state === state;
      }),
  };
}

const runIn = (api, text) => workflowHandle(api, { id: /run ([\w-]{36})/.exec(text)[1] });

test.concurrent('every run that links a pull request follows it to closed, reopened and merged', async () => {
  const { api, repo, project, stateIs } = await setUp('followed');
  const first = await (await api.start('touch c', { project, gitWorkflow: 'pull_request' })).finished();
  const second = await (await api.startAt(`/runs/${first.id}/follow-up`, { prompt: 'touch d' })).finished();
  expect(second.pullRequest).toEqual({ ...first.pullRequest, state: 'open' });

  await repo.close(1, 'pull_request');
  await stateIs(first, 'closed');
  await repo.edit(1, { state: 'open', endedAt: undefined });
  await stateIs(first, 'open');

  // However old it is by now, the move of the base gives the merge away.
  await until('the forge to be left alone', async () => {
    const aged = await stack.sql(
      `UPDATE pull_requests SET published_at = now() - interval '2 hours' WHERE project_id = $1
       RETURNING read_due_at > now() + interval '100 seconds' AS rests`,
      [project.id],
    );
    return aged[0].rests;
  });
  await repo.merge(1);
  await stateIs(first, 'merged');
  expect(await api.get(`/runs/${second.id}`)).toEqual({
    ...second,
    pullRequest: { ...first.pullRequest, state: 'merged' },
  });
});

test.concurrent("a webhook has the forge asked at once, but not before its rate limit's end", async () => {
  const calls = [];
  let isLimited = false;
  await using proxy = await forgeProxy(forge.url, (call) => {
    if (!isLimited || !call.endsWith('/pulls/1')) return false;
    return calls.push(Date.now()) === 1 && [429, { 'retry-after': 12 }];
  });
  const apiUrl = forge.apiUrl.replace(forge.url, proxy.url);
  const { api, repo, project, stateIs } = await setUp('hooked', {
    forge: { kind: 'github', apiUrl, secret: 'FORGE_ANN' },
  });
  const trigger = await addGitTrigger(api, project, { event: 'push' });
  await repo.webhook(trigger.hookUrl, trigger.secret);
  const run = await (await api.start('touch c', { project, gitWorkflow: 'pull_request' })).finished();
  await until('the forge to be left alone', async () => {
    const aged = await stack.sql(
      `UPDATE pull_requests SET published_at = now() - interval '9 days' WHERE project_id = $1
       RETURNING read_due_at > now() + interval '20 minutes' AS rests`,
      [project.id],
    );
    return aged[0].rests;
  });

  isLimited = true;
  await repo.close(1, 'pull_request');
  await stateIs(run, 'closed');
  expect(calls[1] - calls[0]).toBeGreaterThanOrEqual(12_000);
});

test.concurrent(
  'a burst on the base costs one check, a base that is red by itself blames nobody, and its mending turns the status green',
  async () => {
    const { api, repo, checks, publish, statusOn } = await setUp('busy');
    const run = await publish('echo b > b.uses', 'prove: true');

    await repo.commit({ one: '' });
    await repo.commit({ two: '' });
    const broken = await repo.commit({ 'a.uses': 'gone\n' });
    expect(await statusOn(run.commit, broken)).toMatchObject({
      state: 'failure',
      description: expect.stringContaining(
        `On main at ${broken.slice(0, 8)}, which fails by itself: Did not pass (test).`,
      ),
    });
    const again = await (await api.startAt(`/runs/${run.id}/publish`)).finished();
    expect([again.status, await repo.statuses(run.commit)]).toMatchObject([
      'succeeded',
      [{ state: 'failure' }],
    ]);

    const mended = await repo.commit({ 'a.uses': 'a\n' });
    const status = await statusOn(run.commit, mended);
    const [check, ...earlier] = await checks();
    expect(status).toMatchObject({ state: 'success', url: `${api.url}/runs/${check.id}` });
    expect([earlier.length, await repo.head(run.branch)]).toEqual([1, run.commit]);
    expect(
      (await api.get('/runs')).items.filter(({ rootRunId }) => ![run.id, again.id].includes(rootRunId)),
    ).toEqual([]);
    expect((await api.send('POST', `/runs/${check.id}/follow-up`, { prompt: 'More' })).status).toBe(409);

    for (const { id } of [again, run]) await api.send('DELETE', `/runs/${id}`);
    expect(await checks()).toEqual([]);
  },
  300_000,
);

test.concurrent(
  'a conflict goes back to the conversation of its agent, through the gates and the approval, and counts as one merged piece',
  async () => {
    const { api, repo, project, statusOn, sentBack, stateIs } = await setUp('clashing');
    await using model = await scriptedModel(api, ({ prompt }) =>
      prompt.includes('has moved')
        ? [bash('grep "<<<<<<<" a && echo both > a'), say('Resolved')]
        : [bash('echo ours > a'), say('Wrote ours')],
    );
    const nodes = `
      work: { kind: agent, prompt: Write ours, next: test }
      test: { kind: gate, run: sh test.sh, next: review }
      review: { kind: human, next: ship }
      ${SHIP}`;
    const run = await startWorkflow(api, nodes, { project });
    await run.decide('review', 'approve');
    const { commit, branch } = await run.finished();

    const base = await repo.commit({ a: 'theirs\n' });
    expect(await statusOn(commit, base)).toMatchObject({
      state: 'failure',
      description: `Conflicts with main at ${base.slice(0, 8)}, in a.`,
    });
    const revision = runIn(api, await sentBack());
    await revision.at('review');
    expect(await repo.head(branch)).toBe(commit);
    expect((await revision.node('work')).followUpOfRunId).toBe((await run.node('work')).id);
    expect(model.userText(-1)).toMatch(/Write ours.*Conflicts with main/s);

    await revision.decide('review', 'approve');
    const mended = await revision.finished();
    expect([await repo.read('a', branch), repo.state.git.git('log', '-1', '--format=%P', branch)]).toEqual([
      'both\n',
      `${commit} ${base}`,
    ]);
    expect(await repo.statuses(mended.commit)).toMatchObject([{ state: 'success' }]);

    await repo.merge(1);
    await stateIs(run, 'merged');
    const { total } = await api.get('/usage');
    expect(total).toMatchObject({
      runs: 2,
      pieces: 1,
      merged: 1,
      closed: 0,
      sentBack: 1,
      costPerMergedUsd: total.costUsd,
    });
  },
  300_000,
);

test.concurrent(
  'a failure that only the merge has goes back with its log, until the follow-ups are used up',
  async () => {
    const { api, repo, project, publish, statusOn, sentBack } = await setUp('failing');
    await addGitTrigger(api, project, { event: 'follow_up', maxFollowUps: 1 });
    const run = await publish(
      'if grep -q "cannot access" "$RUNTREE_FEEDBACK"; then echo c > b.uses; else echo b > b.uses; fi',
    );
    const rename = (from, to) => {
      repo.state.git.git('mv', from, to);
      return repo.commit({});
    };

    expect(await statusOn(run.commit, await rename('b', 'c'))).toMatchObject({
      state: 'failure',
      description: expect.stringMatching(/^On main at \w+: Did not pass \(test\)/),
    });
    const mended = await runIn(api, await sentBack()).finished();
    expect([mended.status, await repo.read('b.uses', run.branch)]).toEqual(['succeeded', 'c\n']);

    expect(await statusOn(mended.commit, await rename('c', 'd'))).toMatchObject({ state: 'failure' });
    expect(await sentBack()).toContain('has had its 1 follow-up');
  },
  300_000,
);

test.concurrent(
  'a pull request that a person has pushed to is verified with their commit, and stays theirs',
  async () => {
    const { repo, publish, statusOn, sentBack } = await setUp('taken');
    const { branch } = await publish('touch c');
    const theirs = await repo.commit({ 'mine.uses': 'missing' }, { branch });

    expect(await statusOn(theirs, await repo.commit({ d: '' }))).toMatchObject({ state: 'failure' });
    expect(await sentBack()).toContain('a person has pushed to it');
    expect(await repo.head(branch)).toBe(theirs);
  },
  300_000,
);

test.concurrent(
  "a person's commit is not run with a gate's secret",
  async () => {
    const { api, repo, checks, publish } = await setUp('secretive');
    await api.post('/secrets', { name: 'REGISTRY', value: 'made-up-value' });
    const { branch } = await publish('touch c', 'run: sh test.sh, env: { TOKEN: { secret: REGISTRY } }');
    const theirs = await repo.commit({ 'test.sh': 'true' }, { branch });
    await repo.commit({ d: '' });

    const check = await until('a check', async () => (await checks())[0], 120);
    expect((await api.handle(check).finished()).spec).toMatchObject({ head: theirs, gateRunIds: [] });
  },
  300_000,
);

test.concurrent(
  'a conflict turns red the status that a gate after the push gave',
  async () => {
    const { api, repo, project, statusOn } = await setUp('afterwards', { mendPullRequests: false });
    const nodes = `
    work: ${sh('echo ours > a', 'next: push')}
    push: { kind: workflow, nodes: { ${SHIP} }, next: test }
    test: { kind: gate, run: sh test.sh }`;
    const { commit } = await (await startWorkflow(api, nodes, { project })).finished();
    await until('the green status', async () => (await repo.statuses(commit))[0]?.state === 'success');

    expect(await statusOn(commit, await repo.commit({ a: 'theirs\n' }))).toMatchObject({ state: 'failure' });
  },
  300_000,
);

test.concurrent(
  "a plain task's conflict gets no status, and no agent where the project says so",
  async () => {
    const { api, repo, project, checks, sentBack } = await setUp('plain', { mendPullRequests: false });
    const run = await (await api.start('echo ours > a', { project, gitWorkflow: 'pull_request' })).finished();
    await repo.commit({ a: 'theirs\n' });

    expect(await sentBack()).toContain('rule that out');
    expect(await checks()).toMatchObject([{ output: { standing: 'conflict' } }]);
    expect(await repo.statuses(run.commit)).toEqual([]);
  },
  300_000,
);

test.concurrent(
  'a status is not green while a gate after the push can still fail, also when it is published again',
  async () => {
    const { api, repo, project } = await setUp('later');
    const nodes = `
    work: ${sh('touch c', 'next: test')}
    test: { kind: gate, run: sh test.sh, next: push }
    push: { kind: workflow, nodes: { ${SHIP} }, next: hold }
    hold: { kind: human, next: audit }
    audit: { kind: gate, run: 'false' }`;
    const run = await startWorkflow(api, nodes, { project });
    const { commit } = await run.at('hold');
    expect(await repo.statuses(commit)).toEqual([]);
    await run.decide('hold', 'approve');
    await run.finished();
    await until('the red status', async () => (await repo.statuses(commit))[0].state === 'failure');

    const again = workflowHandle(api, await api.post(`/runs/${run.id}/publish`, {}));
    await again.at('hold');
    expect(await repo.statuses(commit)).toMatchObject([{ state: 'failure' }]);
    await again.cancel();
  },
);

test.concurrent(
  "a clash under a batch's pull request goes to its item, and the merge lands and counts each item",
  async () => {
    const { api, repo, project, statusOn, sentBack } = await setUp('batched');
    await using _model = await scriptedModel(api, ({ prompt }) => [
      bash(prompt.includes('Add c') ? 'touch c' : 'grep -q "<<<" a && echo both > a || echo ours > a'),
      say('Done'),
    ]);
    const items = { ours: 'Write ours', c: 'Add c' };
    const batch = await startBatch(api, items, { project, agent: 'claude', verify: { check: 'sh test.sh' } });
    await batch.approve();
    const { branch } = await batch.finished();

    expect(await statusOn(await repo.head(branch), await repo.commit({ a: 'theirs\n' }))).toMatchObject({
      state: 'failure',
    });
    const successor = batchHandle(api, runIn(api, await sentBack()));
    await successor.approve();
    await successor.finished();
    expect(await repo.read('a', branch)).toBe('both\n');

    expect(await statusOn(await repo.head(branch), await repo.commit({ d: '' }))).toMatchObject({
      state: 'success',
    });
    await repo.merge(1);
    await until('the items to land', async () => (await successor.item('c')).state === 'landed');
    expect((await api.get('/usage')).total).toMatchObject({ runs: 3, pieces: 2, merged: 2, sentBack: 1 });
  },
  400_000,
);
