import { startWithPeople } from '../support/forges';
import { sharedStack } from '../support/stack';
import { saveWorkflow } from '../support/triggers';
import { until } from '../support/until';
import { expectAccessible, fill, press, shows, submit, useBrowser } from '../web/browser';

const { open } = useBrowser();
let stack, world, api, repo;
beforeAll(async () => {
  stack = await sharedStack();
  world = await startWithPeople('gitlab');
});
afterAll(() => world.forge[Symbol.asyncDispose]());
beforeEach(async () => {
  api = await stack.newWorkspace();
  repo = await world.newRepo();
  await api.post('/secrets', { name: 'TOKEN', value: world.bot.token });
});

async function cli(words) {
  const { stdout, stderr } = await stack.cli(words.split(' '), { env: { RUNTREE_TOKEN: api.token } });
  return stdout + stderr;
}

test('a forge and a git trigger are set up from the CLI, with what it prints', async () => {
  const { url, apiUrl } = world.forge;
  expect(await cli(`projects add shop ${repo.url} --forge-secret TOKEN`)).toMatch(/Say which forge this is/);
  await cli(`projects add shop ${repo.url} --forge gitlab --forge-url ${url} --forge-secret TOKEN`);
  expect(await cli('projects show shop')).toContain(`GitLab at ${apiUrl}, with TOKEN`);

  const [project] = (await api.get('/projects')).items;
  const { name } = await saveWorkflow(api, { project });
  const added = await cli(
    `triggers add git --workflow ${name} --name labels --event issue_labelled --label agent --label urgent --no-register-webhook`,
  );
  expect(added).toMatch(
    /labelled agent or urgent[^]*Issues events, Comments, Merge request events, Pipeline events/,
  );

  await repo.webhook(/http\S+\/hooks\/\S+/.exec(added)[0], /whsec_\w+/.exec(added)[0]);
  await repo.label(await repo.issue('The sum is wrong'), 'urgent');
  await until('the run', async () =>
    /started +Issue #1 labelled urgent/.test(await cli('triggers deliveries labels')),
  );

  const registered = await cli('triggers edit labels --register-webhook');
  expect(registered).toContain('shop: Runtree has registered the webhook.');
  expect(registered).not.toContain('Tick on');

  await cli('projects edit shop --forge auto');
  expect((await api.get(`/projects/${project.id}`)).forge).toBeNull();
});

test('a forge and a git trigger are set up in the browser', async () => {
  const project = await api.project(repo.url);
  const workflow = await saveWorkflow(api, { project });
  const page = await open(api, '/settings');

  await press(page, 'Edit shop');
  await submit(page, 'Save', { Forge: 'gitlab', 'API token': 'TOKEN', 'API address': 'http://git.test' });
  await shows(page.getByRole('alert'), 'must be https');
  await expectAccessible(page);
  await submit(page, 'Save', { 'API address': world.forge.url });
  await shows(page, `${repo.url} · GitLab`);

  await page.goto('/triggers');
  await page.getByRole('button', { name: 'New trigger' }).first().click();
  await fill(page, { Kind: 'git' });
  await fill(page, {
    Labels: 'typed for another event',
    Event: 'push',
    Branches: 'main\nrelease/*\n',
    'Changed paths': 'src',
    Webhook: 'no',
  });
  await expectAccessible(page);
  await submit(page, 'Create', { Starts: 'workflow', Workflow: workflow.id });
  await shows(page.getByRole('dialog'), /whsec_/);
  await shows(page.getByRole('dialog'), 'Push events, Comments');

  const [trigger] = (await api.get('/triggers')).items;
  expect(trigger).toMatchObject({
    event: 'push',
    branches: ['main', 'release/*'],
    paths: ['src'],
    labels: [],
  });
  await page.goto(`/triggers/${trigger.id}`);
  await shows(page, 'Push events, Comments');
  await expectAccessible(page);
});
