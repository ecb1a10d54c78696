import { join, PASSWORD } from '../support/people';
import { makeRepo } from '../support/repo';
import { sharedStack } from '../support/stack';
import { workflowFile } from '../support/workflow';
import { button, expectAccessible, PHONE, press, shows, submit, useBrowser } from './browser';

const { open, visit } = useBrowser();
let stack, api;
beforeAll(async () => (stack = await sharedStack()));
beforeEach(async () => (api = await stack.newWorkspace()));

test('an admin allows a model key into sandboxes, after being told what that means', async () => {
  await api.post('/secrets', { name: 'OPENAI_API_KEY', value: 'made-up-value' });
  const page = await open(api, '/settings/secrets', PHONE);
  await shows(page, 'model key · kept out of sandboxes');
  await expectAccessible(page);

  await press(page, 'Allow OPENAI_API_KEY into sandboxes');
  await shows(page, 'Any member can then read it');
  await submit(page, 'Allow');

  await shows(page, 'may enter sandboxes');
  expect((await api.get('/secrets')).items).toMatchObject([{ allowInSandbox: true }]);
});

test('an admin deletes a finished run and is told who keeps its upload, and a member has no such button', async () => {
  const { path: cwd } = makeRepo({ 'flow.yaml': workflowFile('\n  done: { kind: end }') });
  await stack.cli(['workflow', 'run', 'flow.yaml'], { cwd, env: { RUNTREE_TOKEN: api.token } });
  const [run] = (await api.get('/runs?parentRunId=none')).items;
  const replay = await api.post(`/runs/${run.id}/replay`, {});
  await api.handle(replay).finished();
  const { email } = await join(api, 'mel');
  const members = await visit(`${api.url}/runs/${run.id}`, { signIn: { email, password: PASSWORD } });
  await button(members, 'Replay').first().waitFor();
  expect(await button(members, 'Delete this run').count()).toBe(0);

  const page = await open(api, `/runs/${run.id}`);
  await press(page, 'Delete this run');
  await submit(page, 'Delete for good');

  await shows(page, `Its upload stays until these runs are deleted too:${replay.id.slice(0, 8)}`);
  expect((await api.get('/runs?parentRunId=none')).items).toMatchObject([{ id: replay.id }]);
});
