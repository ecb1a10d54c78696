import { receiver } from '../support/channels';
import { connectEditor } from '../support/editor';
import { newToken } from '../support/people';
import { sharedStack } from '../support/stack';

let stack, api, editor;
beforeAll(async () => {
  stack = await sharedStack();
  api = await stack.newWorkspace();
  await api.project();
  editor = await connectEditor(stack, api);
});
afterAll(() => editor.client.close());

/** Follows each answer's advice on where to read on. */
async function readOn(name, run, position) {
  const parts = [];
  for (let next = '0'; next;) {
    const [part, note = ''] = await editor.texts(name, { run, ...position(Number(next)) });
    parts.push(part);
    next = /Read on with \w+ (\d+)/.exec(note)?.[1];
  }
  return parts;
}

test('its tools start, talk and read, and none decides', async () => {
  const { tools } = await editor.client.listTools();
  const named = (readOnly) =>
    tools.filter((tool) => tool.annotations.readOnlyHint === readOnly).map(({ name }) => name);

  expect(named(false)).toEqual([
    'start_change',
    'start_batch',
    'start_task',
    'start_workflow',
    'set_priority',
    'send_message',
  ]);
  expect(named(true)).toEqual([
    'list_questions',
    'get_today',
    'list_projects',
    'list_workflows',
    'list_runs',
    'get_run',
    'get_batch',
    'get_log',
    'get_diff',
  ]);
});

test('a task is started, and its long log and diff are read whole, in bounded parts', async () => {
  const prompt = `seq -f 'line %090g' 1500 | tee long.txt; head -n 30000 <(yes 😀) | tr -d '\\n' > wide.txt`;
  const [{ name: project }] = (await editor.json('list_projects')).items;
  const { id } = await editor.json('start_task', { project, title: 'Write a lot', agent: 'command', prompt });
  const run = api.handle({ id });
  await run.printed(`line ${'1'.padStart(90, '0')}`);

  expect(await editor.json('get_run', { run: id.slice(0, 8), waitSeconds: 50 })).toMatchObject({
    status: 'succeeded',
    changes: { files: 2 },
  });
  const log = await readOn('get_log', id, (after) => ({ after, limit: 1000 }));
  const diff = await readOn('get_diff', id, (offset) => ({ offset }));
  const [tail, note] = await editor.texts('get_log', { run: id, limit: 5 });

  expect(log.join('\n').match(/(?<= output: )line.*/g)).toEqual(
    (await run.output()).filter((line) => line.startsWith('line')),
  );
  expect(diff.join('')).toBe((await run.diff()).toString());
  expect(diff.every((part) => part.isWellFormed())).toBe(true);
  expect(tail.split('\n')).toEqual(log.join('\n').split('\n').slice(-5));
  expect(note).toMatch(/^The run is succeeded\. \d+ lines come before/);
  expect((await run.read()).triggerContext).toEqual({ channel: 'mcp', actor: 'admin' });
});

test('a workflow is started with its inputs, and waits for a person', async () => {
  await api.post('/workflows', {
    source: `name: ship
inputs: { goal: { type: string } }
nodes:
  ask: { kind: human, message: 'Ship \${{ inputs.goal }}?', next: done }
  done: { kind: end }`,
  });
  expect((await editor.json('list_workflows')).items).toMatchObject([{ name: 'ship', inputs: { goal: {} } }]);
  const start = (inputs) => editor.json('start_workflow', { workflow: 'ship', project: 'shop', inputs });

  await expect(start({})).rejects.toThrow('inputs.goal');
  const { id } = await start({ goal: 'it' });

  expect(await editor.json('get_run', { run: id, waitSeconds: 50 })).toMatchObject({
    waitsFor: expect.stringContaining('A person'),
    steps: [{ kind: 'human', status: 'waiting' }],
  });
  expect((await editor.json('list_runs', { search: 'ship' })).items).toMatchObject([{ id }]);
});

test('a change is started, and its approval tells what was verified, here and in a notification', async () => {
  await using slack = await receiver();
  const channel = await api.post('/channels', {
    name: 'team',
    kind: 'slack',
    credentials: { url: slack.url },
  });
  const change = { project: 'shop', title: 'Add b', agent: 'command', prompt: 'echo b > b.txt' };
  const { id } = await editor.json('start_change', change);

  expect(await editor.json('get_run', { run: id, waitSeconds: 50 })).toMatchObject({
    waitsFor: expect.stringContaining('A person'),
    verdict: 'unverified',
    findings: expect.arrayContaining([expect.stringContaining('Nothing was verified')]),
  });
  expect((await slack.got(1))[0].raw).toContain('! Nothing was verified');
  await api.send('DELETE', `/channels/${channel.id}`);
});

test.each([false, 0])('an output of %s is shown', async (output) => {
  await api.post('/workflows', { source: `name: answer\nnodes: { done: { kind: end, output: ${output} } }` });
  const { id } = await editor.json('start_workflow', { workflow: 'answer', project: 'shop' });

  expect(await editor.json('get_run', { run: id, waitSeconds: 50 })).toMatchObject({ output });
});

test("bad input and a viewer's limits come back as errors that name the cause", async () => {
  const task = { project: 'shop', title: 'A task', prompt: 'true', agent: 'command' };
  const viewer = await connectEditor(stack, await newToken(api, { role: 'viewer' }));

  await expect(viewer.json('start_task', task).finally(() => viewer.client.close())).rejects.toThrow(
    'needs the role member',
  );
  await expect(editor.json('start_task', { ...task, project: 'nope' })).rejects.toThrow(
    'No project matches "nope"',
  );
  await expect(editor.json('start_task', { ...task, prompt: ' ' })).rejects.toThrow(
    /prompt.*must not be empty/s,
  );
  await expect(editor.json('get_run', { run: '../secrets' })).rejects.toThrow('No run or task matches');
});
