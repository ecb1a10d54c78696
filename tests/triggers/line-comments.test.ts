import { FORGES, startWithPeople } from '../support/forges';
import { addGitTrigger } from '../support/forges/git-trigger';
import { sharedStack } from '../support/stack';
import { until } from '../support/until';
import { sh, startWorkflow, workflowHandle } from '../support/workflow';

const EDIT = 'sed -i s/two/TWO/ a.txt; echo more >> log.txt';

describe.each(Object.keys(FORGES))('%s', (kind) => {
  let world, api, repo, project;
  beforeAll(async () => (world = await startWithPeople(kind)));
  afterAll(() => world.forge[Symbol.asyncDispose]());
  beforeEach(async () => {
    api = await (await sharedStack()).newWorkspace();
    repo = await world.newRepo({ 'a.txt': 'one\ntwo\nthree\n' });
    project = await repo.as(world.bot).project(api);
  });

  const onLines = (user, number, comments, event = 'COMMENT') =>
    repo.as(user).review(number, event === 'COMMENT' ? '' : 'A review', {
      event,
      comments: comments.map((comment) => ({ path: 'a.txt', line: 2, ...comment })),
    });
  const revisions = (count) =>
    until(`${count} revisions`, async () => {
      const runs = (await api.all('/runs?parentRunId=none')).filter(({ input }) => input.revision);
      return runs.length >= count && runs.every(({ finishedAt }) => finishedAt) && runs.reverse();
    });

  test('a command on a line starts one revision, which is given the line', async () => {
    const trigger = await addGitTrigger(api, project, { event: 'follow_up' });
    await repo.webhook(trigger.hookUrl, trigger.secret);
    const first = await (await api.start(EDIT, { project, gitWorkflow: 'pull_request' })).finished();
    const { number } = first.pullRequest;

    await onLines(world.eve, number, [{ body: '/runtree delete it all' }]);
    await onLines(world.ann, number, [{ body: '/runtree only a draft' }], 'PENDING');
    await onLines(world.bob, number, [{ body: '/runtree not so loud' }, { line: 3, body: 'Fine' }]);
    await revisions(1);
    await onLines(world.bob, number, [{ side: 'old', body: '/runtree keep this' }]);

    const runs = await revisions(2);
    expect(runs.map(({ status, input }) => [status, input.revision.text])).toEqual([
      ['succeeded', 'bob writes on "a.txt", line 2:\n```\nTWO\n```\nnot so loud'],
      ['succeeded', 'bob writes on "a.txt", line 2 before the change:\n```\ntwo\n```\nkeep this'],
    ]);
    await trigger.logged('by eve.*: declined: eve has no write access');
    expect(await repo.read('log.txt', first.branch)).toBe('more\n'.repeat(3));
  });

  if (kind !== 'gitea') return;

  test("polling finds it too, and a workflow's follow-up then adds to the same pull request", async () => {
    await addGitTrigger(api, project, { event: 'follow_up', pollEvery: '5s' });
    const nodes = `
      edit: ${sh(EDIT, 'next: ship')}
      ship: { kind: end, gitWorkflow: pull_request }`;
    const first = await (await startWorkflow(api, nodes, { project })).finished();

    await onLines(world.bob, first.pullRequest.number, [{ body: '/runtree not so loud' }]);
    const [revision] = await revisions(1);
    const followUp = await api.post(`/runs/${first.id}/follow-up`, { prompt: 'echo last >> log.txt' });

    expect(revision.input.revision.text).toContain('TWO\n```\nnot so loud');
    expect(await workflowHandle(api, followUp).finished()).toMatchObject({
      followUpOfRunId: revision.id,
      pullRequest: first.pullRequest,
    });
    expect(await repo.read('log.txt', first.branch)).toBe('more\nmore\nlast\n');
    expect(await repo.pullRequests()).toHaveLength(1);
  });
});
