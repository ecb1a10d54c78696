import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PACKAGE_ROOT } from '../../server/settings';
import { receiver } from '../support/channels';
import { bash, say, scriptedModel } from '../support/model';
import { makeRepo } from '../support/repo';
import { sharedStack } from '../support/stack';
import { pathOf, startSource } from '../support/workflow';

let stack, api, repo;
beforeAll(async () => (stack = await sharedStack()));
beforeEach(async () => {
  api = await stack.newWorkspace();
  const scripts = { test: 'sh test/check.sh', lint: '! grep TODO app.txt' };
  repo = makeRepo({
    'package.json': JSON.stringify({ scripts }),
    'test/check.sh': 'grep works app.txt',
    'app.txt': 'draft\n',
  });
});

async function example(name, inputs = {}) {
  const source = readFileSync(join(PACKAGE_ROOT, 'examples', `${name}.yaml`), 'utf8');
  return startSource(api, source, { project: await api.project(repo.path), inputs });
}

const edits = (command) => [bash(command), say('Done')];
const result = async (run) => repo.patched(await run.diff());

test('the nightly update pays for no model when nothing is outdated, and updates when something is', async () => {
  await using model = await scriptedModel(api, edits('echo works with 2.0.0 > app.txt'));

  const quiet = await example('nightly-dependencies');
  expect(await quiet.path()).toEqual(['outdated:succeeded', 'anything:failed', 'nothing:succeeded']);
  expect([await quiet.read(), model.requests]).toMatchObject([
    { status: 'succeeded', totalCostUsd: 0, message: 'Nothing is outdated' },
    [],
  ]);

  const busy = await example('nightly-dependencies', {
    check: `echo '{"left-pad": {"latest": "2.0.0"}}'; exit 1`,
  });
  expect(await busy.finished()).toMatchObject({
    status: 'succeeded',
    message: expect.stringMatching(/^Updated 1 of the dependencies\n.*no forge/),
  });
  expect(model.userText()).toContain('{"left-pad":{"latest":"2.0.0"}}');
});

test('plan, approve, implement, check in parallel, review, and loop', async () => {
  let reviews = 0;
  await using model = await scriptedModel(api, ({ prompt }) => {
    if (prompt.includes('Write a short plan')) return [say('Make it work')];
    if (prompt.includes('Review `git diff')) {
      return [
        say(
          JSON.stringify(
            reviews++ === 0
              ? { verdict: 'revise', reason: 'Say please' }
              : { verdict: 'accept', reason: 'Good' },
          ),
        ),
      ];
    }
    if (prompt.includes('Say please')) return edits('echo works, please > app.txt');
    return edits(
      prompt.includes('lint ended with the outcome: failed')
        ? 'echo works > app.txt'
        : 'echo works TODO > app.txt',
    );
  });
  const run = await example('plan-implement-review', { goal: 'Finish the app' });

  expect((await run.decide('approval', 'approve')).spec.message).toBe('Make it work');

  expect(await run.path()).toEqual([
    ...['plan:succeeded', 'approval:approve'],
    ...['implement:succeeded', 'checks:failed'],
    ...['implement:succeeded', 'checks:succeeded', 'review:succeeded', 'accepted:failed'],
    ...[
      'implement:succeeded',
      'checks:succeeded',
      'review:succeeded',
      'accepted:succeeded',
      'done:succeeded',
    ],
  ]);
  expect((await result(run)).read('app.txt')).toBe('works, please\n');
  expect(model.userText(1)).toContain('Carry out this plan:\nMake it work');
});

test('best of three: each has its own test loop, one never passes, and a person picks', async () => {
  await using model = await scriptedModel(api, ({ prompt, model }) => {
    const succeeds =
      model.includes('opus') || (model.includes('sonnet') && prompt.includes('outcome: failed'));
    return edits(`echo ${succeeds ? 'works' : 'broken'} by ${model} > app.txt`);
  });
  await using chat = await receiver();
  await api.post('/channels', {
    kind: 'slack',
    name: 'team',
    credentials: { url: chat.url },
    events: ['approval_needed'],
  });
  const run = await example('best-of-three', { goal: 'Make it work' });

  await run.at('2', 'succeeded');
  await run.at('1', 'succeeded');
  const [told] = await chat.got(1);
  expect(told.raw).toMatch(/sonnet:.*✓ Passed.*opus:.*✓ Passed/);
  expect((await stack.cli(['approvals'], { env: { RUNTREE_TOKEN: api.token } })).stdout).toMatch(
    /1 \(sonnet\): .*✓ Passed.*2 \(opus\): .*✓ Passed/s,
  );
  expect((await run.decide('pick', '1')).spec.choices).toEqual(['1', '2', 'reject']);

  expect((await run.finished()).status).toBe('succeeded');
  expect((await run.node('0')).failure.code).toBe('stuck');
  expect(pathOf(await run.node('1'))).toEqual([
    'write:succeeded',
    'test:failed',
    'write:succeeded',
    'test:succeeded',
  ]);
  expect((await result(run)).read('app.txt')).toMatch(/^works by .*sonnet/);
  expect(model.requests).toHaveLength(10);
}, 300_000);

test('a migration is split, run three at a time, and merged with an agent resolving the conflict', async () => {
  const parts = [
    'echo users > app.txt',
    'touch orders.txt',
    'touch carts.txt',
    'echo items > app.txt',
    'touch logs.txt',
  ];
  await using model = await scriptedModel(api, ({ prompt }) => {
    if (prompt.includes('Split this migration')) return [say(JSON.stringify({ parts }))];
    return edits(
      parts.find((part) => prompt.includes(`larger migration: ${part}`)) ??
        'echo works for users and items > app.txt',
    );
  });
  const run = await example('split-migration', { migration: 'Move to the new schema' });

  expect(await run.path()).toEqual(['plan:succeeded', 'parts:succeeded', 'test:succeeded', 'done:succeeded']);
  expect((await result(run)).git('status', '--short')).toBe(
    'M app.txt\n?? carts.txt\n?? logs.txt\n?? orders.txt',
  );
  expect(model.userText(-1)).toMatch(/Resolve the conflicts.*\n- app.txt/);
  const branches = (await run.node('parts')).children.filter(({ nodeId }) => nodeId !== 'onConflict');
  const activeAt = (moment) =>
    branches.filter(({ createdAt, finishedAt }) => createdAt <= moment && moment < finishedAt).length;
  expect(Math.max(...branches.map(({ createdAt }) => activeAt(createdAt)))).toBe(3);
});

test('a feature is built in layers, which are tested together', async () => {
  await using model = await scriptedModel(api, ({ prompt }) => {
    const [, layer] = /only the (data|API|report)/.exec(prompt);
    return edits(layer === 'data' ? 'echo works > app.txt' : `cp app.txt ${layer}.txt`);
  });

  const run = await example('feature-in-layers', { feature: 'Discounts' });

  expect(await run.path()).toEqual(['build:succeeded']);
  const built = await result(run);
  expect([built.read('API.txt'), built.read('report.txt')]).toEqual(['works\n', 'works\n']);
  expect((await api.get(`/runs/${run.id}/receipt`)).verdict).toBe('verified');
});
