import { describeResult } from '../../domain/publishing/description';
import { runMessage } from '../../domain/channel/run-messages';
import { shownStatus } from '../../domain/run/shown-status';
import { sharedStack } from '../support/stack';
import { sh, startWorkflow } from '../support/workflow';

let api;
beforeAll(async () => (api = await (await sharedStack()).newWorkspace()));

describe('a gate that keeps failing', () => {
  const RED = 'echo "1 failed in 0.$RANDOM s"; exit 1';
  const loop = (fix, gate = RED, back = 'fix') => `
    fix: ${sh(fix, 'maxVisits: 3, next: test')}
    test: { kind: gate, run: '${gate}', next: { failed: ${back} } }`;
  const visitsOf = async (run) => (await run.path()).filter((step) => step.startsWith('fix:')).length;

  test('on an unchanged commit gets no further visit, and the base is named as the cause', async () => {
    const run = await startWorkflow(api, loop('true'));

    expect(await visitsOf(run)).toBe(2);
    expect((await run.read()).failure).toEqual({
      code: 'stuck',
      message: expect.stringMatching(
        /^test has failed .* fix changed nothing\. It already fails .* began from/,
      ),
    });
  });

  test('whatever the agent changes is not blamed on `maxVisits`', async () => {
    const run = await startWorkflow(
      api,
      loop('echo try >> tries.txt').replace('maxVisits: 3', 'maxVisits: 2'),
    );

    const { code, message } = (await run.finished()).failure;
    expect(code).toBe('visits_exhausted');
    expect(message).toMatch(/^fix has had all of its 2 visits\. .*the cause may lie outside the work/);
    expect(message).not.toContain('maxVisits');
  });

  test.each([
    ['in another way each time', loop('true', 'echo "$RANDOM$RANDOM failed"; exit 1')],
    [
      'with a wait in its loop',
      `${loop('true', RED, 'pause')}\n    pause: { kind: gate, wait: 1s, next: fix }`,
    ],
  ])('%s keeps all of its visits', async (_, nodes) => {
    expect(await visitsOf(await startWorkflow(api, nodes))).toBe(3);
  });
});

describe('a run that changed nothing', () => {
  test('is shown apart if it was meant to, with the status that it always had', async () => {
    const workflow = await startWorkflow(
      api,
      `
    work: { kind: workflow, nodes: { update: ${sh('true')} }, next: check }
    check: { kind: gate, if: 'nodes.work.outcome == "succeeded"', next: ship }
    ship: { kind: end, gitWorkflow: branch }`,
    );
    const task = await api.start('true', { gitWorkflow: 'branch' });

    expect(await workflow.path()).toEqual(['work:unchanged', 'check:succeeded', 'ship:succeeded']);
    const [run, ofTask] = [await workflow.read(), await task.finished()];
    for (const each of [run, await workflow.node('update'), ofTask, await api.get(`/tasks/${task.taskId}`)]) {
      expect([each.status, shownStatus(each)]).toEqual(['succeeded', 'unchanged']);
    }
    const project = { id: run.projectId, name: 'shop' };
    expect(runMessage({ run, root: run, project, answer: null, url: '' }).headline).toBe(
      'Run changed nothing',
    );
    expect(describeResult(run, { runUrl: '', summaries: [], cost: run })).toMatch(
      /^The run ended without a change\. Nothing was pushed\./,
    );
  });

  test('stays green if it only reads', async () => {
    const workflow = await startWorkflow(
      api,
      `
    look: ${sh('true', 'readOnly: true, next: ship')}
    ship: { kind: end, gitWorkflow: branch }`,
    );
    const task = await api.start('true');

    const runs = [await workflow.finished(), await workflow.node('look'), await task.finished()];
    for (const each of [...runs, await api.get(`/tasks/${task.taskId}`)]) {
      expect(shownStatus(each)).toBe('succeeded');
    }
  });
});
