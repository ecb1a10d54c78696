import { sharedStack } from '../support/stack';
import { addTrigger, saveWorkflow, signed } from '../support/triggers';

let stack, api, project, workflowId;
beforeAll(async () => {
  stack = await sharedStack();
  api = await stack.newWorkspace();
  project = await api.project();
  workflowId = (await saveWorkflow(api, { project, inputs: '{ goal: { type: string } }' })).id;
});

const webhook = (more = {}) =>
  addTrigger(api, { kind: 'webhook', workflowId, inputs: { goal: 'Fix ${{ payload.title }}' }, ...more });

test('one signed delivery, twice at once, starts one run with its payload as data', async () => {
  const hook = await webhook({ name: 'alerts' });
  const title = '"$(reboot)" `id`\n${{ 1 + 1 }}';
  const headers = signed(hook.secret, JSON.stringify({ title }));
  const answers = await Promise.all([hook.call({ title }, headers), hook.call({ title }, headers)]);

  const [delivery, ...others] = await hook.handled(1);
  expect(others).toEqual([]);
  for (const answer of answers) {
    expect(answer).toMatchObject({ status: 202, body: { deliveryId: delivery.id } });
  }
  expect(await hook.runs()).toHaveLength(1);
  expect(await api.handle({ id: delivery.starts[0].runId }).finished()).toMatchObject({
    status: 'succeeded',
    output: { goal: `Fix ${title}` },
    triggerKind: 'webhook',
    triggerContext: { triggerId: hook.id, trigger: 'alerts', deliveryId: delivery.id },
  });
});

test('a wrong signature or token starts nothing, and nothing of it is stored', async () => {
  const hook = await webhook();
  const body = JSON.stringify({ title: 'unproven-text' });
  for (const headers of [
    {},
    { authorization: 'Bearer wrong' },
    signed((await webhook()).secret, body),
    signed(hook.secret, '{}'),
    signed(hook.secret, body, { at: new Date(Date.now() - 3_600_000) }),
    { ...signed(hook.secret, body), 'webhook-id': 'another' },
  ]) {
    expect((await hook.call(body, headers)).status).toBe(401);
  }

  expect(new Set((await hook.deliveries()).map(({ status }) => status))).toEqual(new Set(['refused']));
  expect(await hook.runs()).toEqual([]);
  const stored = JSON.stringify(await stack.sql('SELECT * FROM deliveries WHERE trigger_id = $1', [hook.id]));
  expect(stored).not.toContain('unproven-text');
});

test('the log says why a delivery started nothing, and a mended trigger can take it again', async () => {
  const hook = await webhook({ filter: 'payload.level == "error"' });
  for (const payload of [{ level: 'info' }, {}, { level: 'error', name: 'the cart' }]) {
    await hook.call(payload);
  }
  await hook.handled(3);
  await api.post(`${hook.path}/pause`);
  await hook.call({ level: 'error', title: 'it' });

  const log = await hook.handled(4);
  expect(log.map(({ status, reason }) => [status, reason])).toEqual([
    ['declined', 'The filter is not true: payload.level == "error"'],
    ['declined', expect.stringMatching(/does not fit this payload.*level/)],
    ['failed', expect.stringMatching(/An input could not be worked out.*title/)],
    ['declined', 'The trigger is paused.'],
  ]);
  expect(await hook.runs()).toEqual([]);

  await api.patch(hook.path, { inputs: { goal: '${{ payload.name }}' } });
  const retry = `/deliveries/${log[2].id}/retry`;
  expect((await api.post(retry)).status).toBe('started');
  expect((await api.send('POST', retry)).status).toBe(409);
  expect(await hook.runs()).toMatchObject([{ input: { inputs: { goal: 'the cart' } } }]);
});

test('a workflow gets one run on each project, whatever becomes of the others', async () => {
  const [broken, second] = [await api.project(), await api.project()];
  const hook = await webhook({ projectIds: [project.id, broken.id, second.id] });
  await api.post(`/projects/${broken.id}/archive`);
  await hook.call({ title: 'it' });

  const [{ status, starts }] = await hook.handled(1);
  expect(status).toBe('started');
  expect(starts[1]).toMatchObject({ status: 'failed', reason: expect.stringContaining('is archived') });
  expect((await hook.runs()).map(({ projectId }) => projectId)).toEqual([project.id, second.id]);
});

test('a secret is shown once, stored sealed, and replaced by rotation', async () => {
  const hook = await webhook();
  const { secret } = await api.post(`${hook.path}/rotate-secret`);

  expect((await hook.call({ title: 'it' })).status).toBe(401);
  expect((await hook.call({ title: 'it' }, { authorization: `Bearer ${secret}` })).status).toBe(202);
  expect((await hook.call({ title: 'it' }, {}, `?token=${secret}`)).status).toBe(202);
  const [{ row }] = await stack.sql(
    "SELECT t::text || encode(sealed_secret, 'escape') AS row FROM triggers t WHERE id = $1",
    [hook.id],
  );
  expect(row + JSON.stringify([await hook.read(), await api.get('/triggers')])).not.toContain(secret);
});

test.each([
  [{ kind: 'timer' }, /^kind: must be one of: .*webhook/],
  [{ workflowId: undefined }, /^taskId: is required, unless a workflow/],
  [{ inputs: {} }, /^inputs.goal: is required/],
  [{ inputs: { goal: 'x', gaol: 'y' } }, /^inputs.gaol: is not an input.*Did you mean "goal"/],
  [{ inputs: { goal: 5 } }, /^inputs.goal: must be of type string/],
  [{ inputs: { goal: '${{ body.title }}' } }, /^inputs.goal: has a bad expression.*body/],
  [{ inputs: { goal: '${{ nodes.x }}' } }, /a trigger cannot see `nodes`/],
  [{ filter: '1 + 1' }, /^filter: .*must be a bool/],
  [{ cron: '0 2 * * *' }, /^cron: is not a known field/],
  [{ secret: 'short' }, /^secret: must be at least 16/],
  [{ kind: 'schedule' }, /^cron: is required/],
  [{ kind: 'schedule', cron: '0 24 * * *' }, /^cron: has "24" for the hour/],
  [{ kind: 'schedule', cron: '0 2 * * *', timezone: 'Berlin' }, /^timezone: must be an IANA/],
])('refuses to save %j', async (wrong, message) => {
  const answer = await api.send('POST', '/triggers', {
    kind: 'webhook',
    workflowId,
    inputs: { goal: 'x' },
    ...wrong,
  });
  expect(answer).toMatchObject({ status: 400, body: { detail: expect.stringMatching(message) } });
});

test('a change keeps what is left out, and another workspace sees nothing', async () => {
  const hook = await webhook({ filter: 'true' });
  expect(await api.patch(hook.path, { name: 'renamed', filter: null })).toMatchObject({
    name: 'renamed',
    filter: null,
    inputs: hook.inputs,
  });
  const { deliveryId } = (await hook.call({ title: 'it' })).body;

  const stranger = await stack.newWorkspace();
  for (const [method, path] of [
    ['GET', hook.path],
    ['PATCH', hook.path],
    ['DELETE', hook.path],
    ['POST', `${hook.path}/rotate-secret`],
    ['GET', `${hook.path}/deliveries`],
    ['GET', `/deliveries/${deliveryId}`],
    ['POST', `/deliveries/${deliveryId}/retry`],
  ]) {
    expect((await stranger.send(method, path)).status).toBe(404);
  }
  expect((await stranger.send('POST', '/triggers', { kind: 'webhook', workflowId })).status).toBe(400);

  expect((await api.send('DELETE', hook.path)).status).toBe(204);
  expect((await hook.call({})).status).toBe(404);
});
