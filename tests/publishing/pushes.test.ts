import { writeFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { SONNET } from '../support/claude';
import { bash, say, scriptedModel } from '../support/model';
import { makeRepo } from '../support/repo';
import { sharedStack } from '../support/stack';
import { sh, startWorkflow } from '../support/workflow';

let api, repo, project;
beforeAll(async () => (api = await (await sharedStack()).newWorkspace()));
beforeEach(async () => {
  repo = makeRepo();
  project = await api.project(repo.path);
});

const start = (script, more = {}) =>
  api.start(script, { project, title: 'Fix the total', gitWorkflow: 'branch', ...more });

test('a refused push keeps the work, and is tried again without the agent', async () => {
  const hook = join(repo.path, '.git/hooks/pre-receive');
  writeFileSync(hook, '#!/bin/sh\necho Frozen until Monday; exit 1', { mode: 0o755 });
  const refused = await (await start('date +%N > a.txt', { gitWorkflow: 'pull_request' })).finished();
  expect(refused).toMatchObject({
    outcome: 'error',
    branch: null,
    changes: { files: 1 },
    failure: {
      code: 'publish_failed',
      message: expect.stringMatching(/Frozen until Monday.*publish it again/),
      nextSteps: [{ action: 'publish', runId: expect.any(String) }],
    },
  });

  rmSync(hook);
  const again = await (await api.startAt(`/runs/${refused.id}/publish`)).finished();

  const branch = `runtree/fix-the-total-${refused.taskId.slice(0, 8)}`;
  expect(again).toMatchObject({
    status: 'succeeded',
    containerId: null,
    reusedFromRunId: refused.id,
    branch,
  });
  expect(again.message).toContain('no forge');
  expect(repo.git('rev-parse', branch)).toBe(refused.commit);
  expect(await api.get(`/tasks/${refused.taskId}`)).toMatchObject({
    status: 'succeeded',
    attempt: 2,
    branch,
  });
});

test('a secret in any commit stops the push', async () => {
  await api.post('/secrets', { name: 'DEPLOY', value: 'made-up-0123456789' });
  const script = 'echo made-up-0123456789 > key; git add key; git commit -qm Oops; rm key; echo b > a.txt';

  const run = await (await start(script)).finished();

  expect(run.failure).toEqual({
    code: 'secret_in_work',
    message: expect.stringContaining('secret DEPLOY'),
    nextSteps: [{ action: 'set_secret', name: expect.stringMatching(/^DEPLOY/) }],
  });
  expect(repo.git('branch', '--list', 'runtree/*')).toBe('');
});

test("a short secret from one node's profile is kept out of a later node's diff, the push and a replay's", async () => {
  await using model = await scriptedModel(api, [bash('echo "$PIN" > pin.txt'), say('Done')]);
  await api.post('/secrets', { name: 'PIN', value: 'made-up-7' });
  await api.post('/profiles', { name: 'keyed', ...SONNET, env: { PIN: { secret: 'PIN' } } });

  const run = await startWorkflow(
    api,
    `
    fan: { kind: workflow, parallel: { work: { kind: agent, profile: keyed, prompt: Keep it } }, next: more }
    more: ${sh('echo b > a.txt', 'next: ship')}
    ship: { kind: end, gitWorkflow: branch }`,
    { project },
  );

  expect((await run.finished()).failure.message).toContain('secret PIN');
  expect(String(await run.diff())).toContain('+[redacted:PIN]');
  const replay = await run.replay({ fromRunId: (await run.node('ship')).id });
  expect((await replay.finished()).failure.message).toContain('secret PIN');
  expect(model.requests).toHaveLength(2);
  expect(repo.git('branch', '--list', 'runtree/*')).toBe('');
});
