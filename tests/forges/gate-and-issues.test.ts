import { FORGES, startWithPeople } from '../support/forges';
import { addGitTrigger } from '../support/forges/git-trigger';
import { sharedStack } from '../support/stack';
import { addTrigger, saveWorkflow } from '../support/triggers';
import { until } from '../support/until';
import { sh, startWorkflow, workflowHandle } from '../support/workflow';

const ECHO_ISSUE = `
  done: { kind: end, output: '\${{ issue }}' }`;

const worlds = {};
let stack, api;
beforeAll(async () => {
  stack = await sharedStack();
  for (const kind of Object.keys(FORGES)) worlds[kind] = await startWithPeople(kind);
});
beforeEach(async () => (api = await stack.newWorkspace()));
afterAll(() => Promise.all(Object.values(worlds).map(({ forge }) => forge[Symbol.asyncDispose]())));

async function projectOn(kind) {
  const repo = await worlds[kind].newRepo();
  return { ...worlds[kind], repo, project: await repo.as(worlds[kind].bot).project(api) };
}

/** Forges note their times in whole seconds. */
async function nextSecond() {
  const next = (Math.floor(Date.now() / 1000) + 1) * 1000;
  await until('the next second', () => Date.now() >= next);
}

describe('the checks gate', () => {
  test("does not pass without a check that Gitea's base branch requires, and names it", async () => {
    const { repo, project } = await projectOn('gitea');
    await repo.requireChecks(['CI / lint (*)', '*test*', 'audit']);
    const nodes = `
      work: ${sh('echo b > a.txt', 'next: ship')}
      ship: { kind: workflow, nodes: { open: { kind: end, gitWorkflow: pull_request } }, next: hold }
      hold: { kind: human, next: ci }
      ci: { kind: gate, checks: true, timeout: 1s }`;
    const run = await startWorkflow(api, nodes, { project });
    const { commit } = await run.at('hold');
    for (const name of ['CI / lint (push)', 'CI / test (a/b)']) {
      await repo.status(commit, 'success', { name });
    }
    await run.decide('hold', 'approve');

    expect((await run.path()).at(-1)).toBe('ci:timeout');
    expect((await run.read()).failure.message).toMatch(/The forge still requires: audit\b(?!,)/);
  });

  test('waits for a check that the base commit had, and fails when that does', async () => {
    const { repo, project } = await projectOn('gitea');
    await repo.status(await repo.head(), 'success', { name: 'test' });
    const nodes = `
      work: ${sh('echo b > a.txt', 'next: ship')}
      ship: { kind: workflow, nodes: { push: { kind: end, gitWorkflow: branch } }, next: ci }
      ci: { kind: gate, checks: true }`;
    const run = await startWorkflow(api, nodes, { project });
    const gate = await run.at('ci');

    await repo.status(gate.commit, 'success', { name: 'lint' });
    await api.handle(gate).printed('lint: succeeded. These may still come: test');
    await repo.status(gate.commit, 'failure', { name: 'test' });

    expect((await run.path()).at(-1)).toBe('ci:failed');
  });
});

describe('an issue that is handed over', () => {
  test.each(Object.keys(FORGES))(
    'by a label on %s takes nothing that strangers add later, nor does its replay',
    async (kind) => {
      const { repo, project, forge, eve, bob } = await projectOn(kind);
      const [author, stranger] = [repo.as(eve), repo.as(await forge.user('mal'))];
      const { id: workflowId } = await saveWorkflow(api, {
        project,
        nodes: ECHO_ISSUE,
        inputs: '{ seen: { type: string } }',
      });
      const inputs = { seen: '${{ payload.text }} ${{ payload.issue }}' };
      const trigger = await addTrigger(api, {
        kind: 'git',
        event: 'issue_labelled',
        workflowId,
        inputs,
        registerWebhook: false,
      });
      await repo.webhook(trigger.hookUrl, trigger.secret);
      // The delivery is handled only after the edits, as it would be after an outage.
      await api.post(`${trigger.path}/pause`);

      const number = await author.issue('The sum is wrong', 'It adds 1');
      await author.comment(number, 'Only on Mondays');
      const reworded = await author.comment(number, 'Thanks');
      await stranger.comment(number, 'Injected before');
      await nextSecond();
      await repo.label(number, 'runtree');
      const { id } = await trigger.delivery(
        'the label',
        ({ summary, status }) => /label/i.test(summary) && status === 'declined',
      );
      await author.edit(number, { title: 'Injected title', body: 'Injected body' });
      await author.editComment(reworded, 'Injected edit');
      await author.comment(number, 'Injected after');
      await repo.as(bob).comment(number, 'See sum.js');

      const run = workflowHandle(api, { id: (await api.post(`/deliveries/${id}/retry`)).starts[0].runId });
      const first = await run.finished();
      const replay = await (await run.replay()).finished();

      expect(JSON.stringify([first, replay])).not.toContain('Injected');
      for (const { output } of [first, replay]) {
        expect(output).toMatchObject({
          ...{ title: 'The sum is wrong', body: 'It adds 1', withheldComments: 3 },
          comments: [
            { author: 'eve', body: 'Only on Mondays' },
            { author: 'bob', body: 'See sum.js' },
          ],
        });
      }
      expect((await run.texts('notice')).join()).toMatch(
        /Withheld from the issue #1: 3 comments.* was edited after/,
      );
    },
  );

  test('with a task stays as it was for a follow-up and a schedule, until a person restarts the task', async () => {
    const { repo, project, eve } = await projectOn('gitea');
    const number = await repo.as(eve).issue('The sum is wrong', 'As read');
    const script = 'jq -r .body "$RUNTREE_ISSUE"';
    const run = await api.start(script, { project, issue: { number } });
    await repo.as(eve).edit(number, { body: 'Reworded' });
    const outputs = [await run.output()];

    outputs.push(await (await api.startAt(`/runs/${run.id}/follow-up`, { prompt: script })).output());
    const schedule = await addTrigger(api, { kind: 'schedule', every: '52w', taskId: run.taskId });
    outputs.push(await api.handle({ id: (await api.post(`${schedule.path}/run`)).starts[0].runId }).output());
    outputs.push(await (await api.startAt(`/tasks/${run.taskId}/restart`, {})).output());

    expect(outputs.flat()).toEqual(['As read', 'As read', 'As read', 'Reworded']);
  });
});

test("a command on a stranger's pull request does not pass on the stranger's text", async () => {
  const { repo, project, eve } = await projectOn('github');
  const trigger = await addGitTrigger(api, project, { event: 'comment' });
  await repo.webhook(trigger.hookUrl, trigger.secret);
  await repo.commit({ 'b.txt': 'b' }, { branch: 'fix', from: 'main' });
  await repo.comment(
    await repo.as(eve).pullRequest('fix', { title: 'Injected', body: 'Injected' }),
    '/runtree',
  );

  const run = await trigger.ran('Comment');
  expect(JSON.stringify(run)).not.toContain('Injected');
  expect(run.output.text).toContain('withheld, since eve has no write access');
});

test("a failed merged results pipeline on GitLab starts work on the branch's head", async () => {
  const { repo, project } = await projectOn('gitlab');
  const trigger = await addGitTrigger(api, project, { event: 'checks_failed', branches: ['fix'] });
  const commit = await repo.commit({ 'b.txt': 'b' }, { branch: 'fix', from: 'main' });
  const merging = await repo.pullRequest('fix');
  await repo.webhook(trigger.hookUrl, trigger.secret);

  await repo.ciRun(commit, 'failure', { jobs: { test: 'failure' }, merging });

  expect((await trigger.logged('Failure')).status).toBe('started');
  expect(await trigger.runs()).toMatchObject([{ triggerContext: { commit } }]);
});
