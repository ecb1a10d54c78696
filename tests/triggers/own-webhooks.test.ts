import { FORGES, startWithPeople } from '../support/forges';
import { addGitTrigger } from '../support/forges/git-trigger';
import { relayTo } from '../support/forges/relay';
import { sharedStack } from '../support/stack';
import { until } from '../support/until';

describe.each(Object.keys(FORGES))('%s', (kind) => {
  let stack, world, api, repo;
  beforeAll(async () => {
    stack = await sharedStack();
    world = await startWithPeople(kind);
  });
  afterAll(() => world.forge[Symbol.asyncDispose]());
  beforeEach(async () => {
    api = await stack.newWorkspace();
    repo = await world.newRepo();
  });

  const add = (project, settings) => addGitTrigger(api, project, { registerWebhook: true, ...settings });

  test('Runtree registers one webhook, keeps its events and secret in step, and removes it with the trigger', async () => {
    const foreign = `${api.url}/another-system`;
    await repo.webhook(foreign, 'of-another-system');
    const trigger = await add(await repo.as(world.bot).project(api), {
      event: 'issue_labelled',
      maxFollowUps: 0,
    });
    await until('the webhook', async () => (await trigger.read()).webhooks[0].state === 'registered');
    const number = await repo.issue('The sum is wrong');
    await repo.comment(number, '/runtree not sent');
    await repo.label(number, 'runtree');
    await trigger.ran('by ann');

    await api.patch(trigger.path, { event: 'comment' });
    await api.post(`${trigger.path}/rotate-secret`);
    await until('the new secret', async () => (await trigger.read()).webhooks[0].state === 'registered');
    await repo.comment(number, '/runtree use BigInt');

    expect(await trigger.ran('Comment')).toMatchObject({ output: { text: 'use BigInt' } });
    expect(
      (await trigger.deliveries()).filter(({ summary }) => /Comment.* by ann/.test(summary)),
    ).toHaveLength(1);
    expect(await repo.webhooks()).toEqual([foreign, trigger.hookUrl]);
    await api.send('DELETE', trigger.path);
    expect(await repo.webhooks()).toEqual([foreign]);
  });

  test('where the token may not, the trigger says why, and a pasted webhook works and is taken over later', async () => {
    const trigger = await add(await repo.as(world.bob).project(api), { event: 'push' });
    expect(await trigger.read()).toMatchObject({
      problem: null,
      webhooks: [
        { state: 'manual', detail: expect.stringMatching(/does not let the token manage .* must be an? /) },
      ],
    });
    await repo.webhook(trigger.hookUrl.replace('127.0.0.1', 'localhost'), trigger.secret);
    await repo.commit({ 'b.txt': 'b' });
    await trigger.ran('Push');

    await repo.addCollaborator(world.bob, 'admin');
    expect((await api.patch(trigger.path, {})).webhooks).toMatchObject([{ state: 'registered' }]);
    expect(await repo.webhooks()).toEqual([trigger.hookUrl]);
    await api.patch(trigger.path, { pollEvery: '1h' });
    expect(await repo.webhooks()).toEqual([]);
    await api.send('DELETE', trigger.path);
  });

  test("a webhook that a script adds beside Runtree's starts no work twice", async () => {
    const trigger = await add(await repo.as(world.bot).project(api), { event: 'issue_labelled' });
    await repo.webhook(trigger.hookUrl.replace('127.0.0.1', 'localhost'), trigger.secret);
    await repo.label(await repo.issue('The sum is wrong'), 'runtree');

    await trigger.ran('by ann');
    await trigger.logged('declined: The same event came before');
    expect(await trigger.runs()).toHaveLength(1);
    await api.send('DELETE', trigger.path);
    expect(await repo.webhooks()).toEqual([]);
  });

  if (kind !== 'gitlab') return;

  test('a lost answer doubles nothing, and a forge that was down is caught up with', async () => {
    let fault;
    await using relay = await relayTo(world.forge.apiUrl, async ({ request, response, pass }) => {
      if (fault === 'lost' && request.method === 'POST') await pass();
      if (fault === 'down' || (fault && request.method === 'POST')) response.writeHead(503).end();
    });
    const project = await repo.as(world.bot).project(api);
    await api.patch(`/projects/${project.id}`, { forge: { ...project.forge, apiUrl: relay.apiUrl } });
    const recover = ({ id }) => {
      fault = undefined;
      return stack.sql('UPDATE forge_hooks SET retry_at = now() WHERE trigger_id = $1', [id]);
    };

    fault = 'lost';
    const trigger = await add(project, { event: 'push' });
    expect(trigger.webhooks[0].detail).toMatch(/could not register the webhook.*503.* Try again later/);
    await recover(trigger);
    await until('the webhook', async () => (await trigger.read()).webhooks[0].state === 'registered');
    expect(await repo.webhooks()).toEqual([trigger.hookUrl]);

    fault = 'down';
    expect((await api.send('DELETE', trigger.path)).status).toBe(204);
    expect(await repo.webhooks()).toHaveLength(1);
    await recover(trigger);
    await until('the removal', async () => (await repo.webhooks()).length === 0);
  });

  test('the webhook moves with its project to another repository', async () => {
    const project = await repo.as(world.bot).project(api);
    const trigger = await add(project, { event: 'push' });
    const other = await world.newRepo();

    await api.patch(`/projects/${project.id}`, { repoUrl: other.url });

    await until(
      'the move',
      async () => (await repo.webhooks()).length === 0 && (await other.webhooks()).length === 1,
    );
    await api.send('DELETE', trigger.path);
  });
});
