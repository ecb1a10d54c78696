// A release stores all kinds of things and leaves work in flight. The present code then takes over its install.
import { randomUUID } from 'node:crypto';
import { dirname, join } from 'node:path';
import { Api, PAUSE } from '../support/api';
import { SONNET, WAIT } from '../support/claude';
import { startGitea } from '../support/gitea';
import { bash, say, scriptedModel } from '../support/model';
import * as people from '../support/people';
import { makeRepo, scratch } from '../support/repo';
import { Stack } from '../support/stack';
import { addTrigger, saveWorkflow } from '../support/triggers';
import { until } from '../support/until';
import { sh, startWorkflow, workflowHandle } from '../support/workflow';
import { buildRelease, RELEASES } from './release';

const APP = {
  'package.json': JSON.stringify({ scripts: { test: 'sh test/check.sh', lint: 'true' } }),
  'test/check.sh': 'grep works app.txt',
  'app.txt': 'broken\n',
};
const USES_SECRET = `{ kind: gate, run: 'echo $KEY | rev', env: { KEY: { secret: DEPLOY } }, next: ship }`;

function answer({ prompt }) {
  if (prompt.includes('Write a short plan')) return [say('Make it work')];
  if (prompt.includes('Review `git diff')) return [say('{"verdict": "accept", "reason": "Good"}')];
  if (prompt.includes('Split this migration')) return [say('{"parts": ["All of it"]}')];
  if (prompt.includes('Take your time')) return [bash(`${WAIT}; echo late > late.txt`), say('Done at last')];
  return [bash('echo works >> app.txt'), say('It works')];
}

/** All that the API shows of things that no longer change. */
async function readStored(api, { finished, webhook }) {
  const runs = [];
  for (const { id, taskId } of finished) {
    const run = api.handle({ id });
    const task = taskId && (await api.get(`/tasks/${taskId}`));
    const [tree, diff] = [await api.get(`/runs/${id}/tree`), String(await run.diff())];
    runs.push({ run: await run.read(), events: await run.events(), tree, diff, task });
  }
  const lists = {};
  for (const path of ['/secrets', '/projects', '/profiles', '/workflows', '/members']) {
    lists[path] = (await api.get(path)).items;
  }
  const { hookUrl, ...trigger } = await api.get(webhook.path);
  expect(hookUrl).toContain(webhook.id);
  return { runs, lists, trigger, deliveries: (await api.get(`${webhook.path}/deliveries`)).items };
}

async function expectOneOrganisation(api) {
  const { items } = await api.get('/organisations');
  expect(items).toMatchObject([{ name: 'default', isOwner: true }]);
  const organisationId = items[0].id;

  expect(await api.post('/workspaces', { name: 'second' })).toMatchObject({ organisationId });
  expect((await api.get('/workspaces')).items).toMatchObject([
    { name: 'default', organisationId },
    { name: 'second' },
  ]);
  expect((await api.get(`/organisations/${organisationId}/members`)).items).toMatchObject([
    { name: 'admin', isOwner: true },
    { isOwner: false, memberships: [{ workspace: 'default', name: 'ann' }] },
  ]);
}

describe.each(Object.keys(RELEASES))('after an upgrade from %s', (version) => {
  let release, stack, api, model, repo, project, backup, member;
  let stored, before, schedule, working, waiting, midway, upgradedAt;
  const oldCli = (args, options = {}) => stack.cli(args, { ...options, cli: release.cli });

  async function storeFinishedWork() {
    await api.post('/secrets', { name: 'DEPLOY', value: 'made-up-value' });
    await api.post('/profiles', { name: 'careful', agent: 'claude', instructions: 'Keep it small.' });
    member = await people.join(api, 'ann');
    const webhook = await addTrigger(api, { kind: 'webhook', workflowId: (await saveWorkflow(api)).id });
    await webhook.call({});
    await webhook.handled(1);
    const checkout = repo.clone().write({ 'notes.txt': 'not committed\n' });
    const upload = await oldCli(['run', '--agent', 'command', '--json', 'cp notes.txt copy.txt'], {
      cwd: checkout.path,
    });
    const finished = [
      await api.start('Make it work', { ...SONNET, project }),
      api.handle(upload.json()),
      await api.start('echo said; echo half > app.txt; exit 3', { project }),
      api.handle((await webhook.runs())[0]),
    ];
    for (const run of finished) await run.finished();
    return { finished, webhook };
  }

  const startApproval = (script) =>
    startWorkflow(
      api,
      `
      work: ${sh(script, 'next: test')}
      test: { kind: gate, run: npm test, next: ask }
      ask: { kind: human, timeout: 1d, next: use }
      use: ${USES_SECRET}
      ship: { kind: end, gitWorkflow: branch, branch: work-${randomUUID()} }`,
      { project },
    );

  async function expectShipped(run) {
    await run.decide('ask', 'approve');
    expect(await run.path()).toEqual([
      'work:succeeded',
      'test:succeeded',
      'ask:approve',
      'use:succeeded',
      'ship:succeeded',
    ]);
    expect(await run.outputOf('use')).toEqual(['eulav-pu-edam']);
    expect(repo.git('show', `${(await run.read()).branch}:app.txt`)).toBe('works');
  }

  beforeAll(async () => {
    release = await buildRelease(version);
    stack = await new Stack().up(release.cli);
    api = stack.admin;
    model = await scriptedModel(api, answer);
    repo = makeRepo(APP);
    project = await api.project(repo.path);

    stored = await storeFinishedWork();
    waiting = await startApproval('echo works > app.txt');
    await waiting.at('ask');
    backup = { file: join(scratch(), 'backup.tar'), shows: await readStored(api, stored) };
    expect(await oldCli(['backup', backup.file])).toMatchObject({ code: 0 });

    working = await api.start('Take your time', { ...SONNET, project });
    await until('the tool call', async () => (await working.texts('tool_call')).length);
    working.container = await working.findContainer();
    midway = await startApproval(`${PAUSE}; echo works > app.txt`);
    midway.work = await api.handle(await midway.at('work', 'running')).paused();
    const workflowId = (await saveWorkflow(api, { project })).id;
    schedule = await addTrigger(api, { kind: 'schedule', every: '3s', workflowId });
    await until('the schedule to fire', async () => (await schedule.runs()).length);
    before = await readStored(api, stored);

    await stack.signal('up', 'SIGINT');
    await stack.up();
    upgradedAt = new Date().toISOString();
  }, 900_000);

  afterAll(async () => {
    await model?.[Symbol.asyncDispose]();
    await stack?.destroy();
  });

  test('all that was stored reads as it did, and people are still signed in', async () => {
    expect(before.runs.map(({ run, diff }) => [run.status, /^\+\w.*/m.exec(diff)?.[0]])).toEqual([
      ['succeeded', '+works'],
      ['succeeded', '+not committed'],
      ['failed', '+half'],
      ['succeeded', undefined],
    ]);
    expect(await readStored(api, stored)).toMatchObject(before);
    expect((await member.get('/me')).name).toBe('ann');
    expect((await people.login(api, { email: member.email, password: people.PASSWORD })).status).toBe(201);
  });

  test("the install is one organisation, which the install's admin owns", () => expectOneOrganisation(api));

  test('the schedule fires on, and the webhook takes its old secret', async () => {
    const later = await until('a later time to fire', async () =>
      (await schedule.runs()).find(({ triggerContext }) => triggerContext.scheduledAt > upgradedAt),
    );
    await api.post(`${schedule.path}/pause`);
    await stored.webhook.call({});

    expect((await api.handle(later).finished()).status).toBe('succeeded');
    expect(await stored.webhook.handled(2)).toMatchObject([{ status: 'started' }, { status: 'started' }]);
  });

  test('the agent that was working finishes, and each of its calls is counted once', async () => {
    await working.resume();

    expect(await working.finished()).toMatchObject({
      status: 'succeeded',
      output: 'Done at last',
      usage: { inputTokens: 2000 },
    });
    expect(repo.patched(await working.diff()).read('late.txt')).toBe('late\n');
    // Its session id was stored before the upgrade, and its conversation after.
    const followUp = await api.startAt(`/runs/${working.id}/follow-up`, { prompt: 'Once more' });
    await followUp.finished();
    expect(await followUp.texts('lifecycle')).toContain('Continuing the conversation');
  });

  test('the approval that was waiting is decided, and its work is pushed', () => expectShipped(waiting));

  test('the workflow that was in its first node goes on to its end', async () => {
    await midway.work.resume();

    await expectShipped(midway);
  });

  test('a conversation is followed up, and a run is replayed from its upload', async () => {
    const [agent, upload] = stored.finished;

    const followUp = await api.startAt(`/runs/${agent.id}/follow-up`, { prompt: 'Once more' });
    const replay = await api.startAt(`/runs/${upload.id}/replay`, { overrides: { prompt: 'cat notes.txt' } });

    expect(await replay.output()).toEqual(['not committed']);
    expect((await followUp.finished()).status).toBe('succeeded');
    expect(model.userText(-1)).toMatch(/Make it work.*Once more/s);
    const all = await api.get(`/runs/${followUp.id}/diff?since=origin`);
    expect(repo.patched(all).read('app.txt')).toBe('broken\nworks\nworks\n');
  });

  test("the release's CLI runs a task, reads it and applies it", async () => {
    const checkout = repo.clone();
    const inCheckout = async (...args) => {
      const { code, stdout, stderr } = await oldCli(args, { cwd: checkout.path });
      expect({ args, code, stderr }).toMatchObject({ code: 0 });
      return stdout;
    };

    const { id } = JSON.parse(await inCheckout('run', '--agent=command', '--json', 'echo new | tee b.txt'));

    expect(await inCheckout('logs', id)).toContain('new');
    expect(await inCheckout('diff', id)).toContain('+new');
    expect(await inCheckout('show', id)).toContain('succeeded');
    expect(await inCheckout('runs')).toContain(id.slice(0, 8));
    expect(await inCheckout('secret')).toContain('DEPLOY');
    for (const list of ['tasks', 'projects', 'profiles', 'triggers', 'usage', 'audit']) {
      await inCheckout(list);
    }
    await inCheckout('apply', id);
    expect(checkout.read('b.txt')).toBe('new\n');
  });

  describe("the release's example", () => {
    async function start(name, { projectId = project.id, flags = [] } = {}) {
      const args = ['workflow', 'run', release.example(name), '--project', projectId, '--detach', '--json'];
      const started = await oldCli([...args, ...flags]);
      expect(started).toMatchObject({ code: 0 });
      return workflowHandle(api, started.json());
    }
    const decide = async (run, node, choice) =>
      expect(await oldCli(['decide', (await run.at(node)).id, choice])).toMatchObject({ code: 0 });

    test.each([
      ['plan-implement-review', 'goal=Finish it', ['approval', 'approve']],
      ['best-of-three', 'goal=Finish it', ['pick', '1']],
      ['split-migration', 'migration=Move it'],
      ['nightly-dependencies', `check=echo '{"left-pad": {}}'; exit 1`],
    ])('%s does its work', async (name, input, decision = undefined) => {
      const run = await start(name, { flags: ['--input', input] });
      if (decision) await decide(run, ...decision);

      expect(await run.finished()).toMatchObject({ status: 'succeeded' });
      expect(repo.patched(await run.diff()).read('app.txt')).toBe('broken\nworks\n');
    });

    test('sample fixes its sum', async () => {
      const sample = makeRepo();
      sample.git('--work-tree', join(dirname(release.example('sample')), 'sample'), 'add', '--all');
      sample.git('commit', '--message=Add the sample');
      const run = await start('sample', { projectId: (await api.project(sample.path)).id });
      await decide(run, 'review', 'approve');

      expect(await run.path()).toEqual([
        'fix:succeeded',
        'test:succeeded',
        'review:approve',
        'keep:succeeded',
      ]);
    });

    test('fix-issue opens a pull request, and sees it through CI', async () => {
      await using gitea = await startGitea();
      const remote = await (await gitea.user('ann')).repo('shop', APP);
      const issue = await remote.issue('The app is broken');
      const run = await start('fix-issue', {
        projectId: (await remote.project(api)).id,
        flags: ['--issue', String(issue)],
      });

      await decide(run, 'review', 'approve');
      await remote.status((await run.at('ci')).commit, 'success');

      expect(await run.finished()).toMatchObject({ status: 'succeeded' });
      expect(await remote.pullRequests()).toMatchObject([{ title: 'The app is broken' }]);
    }, 240_000);
  });

  test("the release's backup restores into a new install, where its approval can be decided", async () => {
    await stack.destroy();
    await using fresh = new Stack(undefined, { RUNTREE_PORT: stack.settings.RUNTREE_PORT });
    expect(await fresh.cli(['restore', backup.file])).toMatchObject({ code: 0, stderr: '' });
    await fresh.up();
    const restored = new Api(fresh.record.url, api.token);

    expect(await readStored(restored, stored)).toMatchObject(backup.shows);
    await expectOneOrganisation(restored);
    await expectShipped(workflowHandle(restored, waiting));
  }, 240_000);
});
