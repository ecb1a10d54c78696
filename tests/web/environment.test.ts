import { text } from 'node:stream/consumers';
import { readConfig } from '../../domain/environment/config';
import { makeRepo } from '../support/repo';
import { sharedStack } from '../support/stack';
import { webServer } from '../support/web-server';
import { sh, workflowFile } from '../support/workflow';
import {
  button,
  expectAccessible,
  field,
  lists,
  PHONE,
  press,
  shows,
  started,
  submit,
  useBrowser,
} from './browser';

const { open } = useBrowser();
let stack, api;
beforeAll(async () => (stack = await sharedStack()));
beforeEach(async () => (api = await stack.newWorkspace()));

const CONFIG = '.runtree/config.yaml';

test("a project's page tries its tests, allows a refused host, and pushes the file", async () => {
  await using needed = await webServer('http');
  await using other = await webServer('http');
  const scripts = { test: `curl --fail --silent ${needed.url}`, lint: `curl --silent ${other.url}` };
  const repo = makeRepo({
    'package.json': JSON.stringify({ scripts }),
    '.devcontainer.json': '{ "image": "acme/dev:1" }',
  });
  await api.project(repo.path);
  const page = await open(api, '/settings');
  await page.getByRole('link', { name: 'shop' }).click();
  await shows(page, 'names the image acme/dev:1');

  await press(page, 'Try it');
  await field(page, needed.host).check();
  const results = field(page, 'Results').getByText(/^(passed|failed)/);
  await lists(results, [expect.stringMatching(/^failed, exit code 22/), expect.stringMatching(/^passed/)]);
  await page.setViewportSize(PHONE.viewport);
  await expectAccessible(page);
  await press(page, 'Allow and try again');
  await shows(page, 'Succeeded');

  const [download] = await Promise.all([page.waitForEvent('download'), press(page, 'Download')]);
  const source = await text(await download.createReadStream());
  expect(readConfig(source).config).toEqual({
    verify: { test: 'npm test', lint: 'npm run lint' },
    hosts: [needed.host],
  });
  const { branch } = await (await started(page, api, () => press(page, 'Push to a branch'))).finished();
  expect(repo.git('show', `${branch}:${CONFIG}`)).toBe(source.trim());
  expect(other.connections).toBe(0);
});

test("a repository's workflow shows its errors, is given consent, and is started and replayed", async () => {
  await api.post('/secrets', { name: 'PIN', value: 'made-up-pin' });
  const nodes = `\n  a: ${sh('echo $GOAL', "env: { PIN: { secret: PIN }, GOAL: '${{ inputs.goal }}' }")}`;
  const repo = makeRepo({
    '.runtree/workflows/ship.yaml': workflowFile(nodes, 'inputs: { goal: {} }', 'ship'),
    '.runtree/workflows/typo.yaml': workflowFile('\n  a: { kind: gate, run: x, nxet: a }', '', 'typo'),
  });
  await api.project(repo.path);
  const page = await open(api, '/workflows');
  await field(page, 'Repository').selectOption('shop');
  await shows(page, 'Line 4: nodes.a.nxet is not a known key');
  await expectAccessible(page);

  await press(page, 'Review and allow');
  await shows(page.getByRole('dialog'), 'The secret PIN');
  await submit(page, 'Allow');
  await press(page, 'Run');
  const run = await started(page, api, () => submit(page, 'Start', { goal: 'more tests' }));

  expect(await run.finished()).toMatchObject({
    status: 'succeeded',
    input: { inputs: { goal: 'more tests' } },
  });
  await shows(page, '.runtree/workflows/ship.yaml of');
  await press(page, 'Replay');
  expect(await field(page.getByRole('dialog'), 'goal').inputValue()).toBe('more tests');
});

test('a settings file with errors is shown, and can be mended', async () => {
  const { id } = await api.project(makeRepo({ [CONFIG]: 'setpu: make\n' }).path);
  const page = await open(api, `/settings/projects/${id}`);
  await shows(field(page, 'Problems'), 'Did you mean "setup"?');
  expect(await button(page, 'Push to a branch').isEnabled()).toBe(false);

  await field(page, `The text of ${CONFIG}`).click();
  await page.keyboard.press('ControlOrMeta+A');
  await page.keyboard.press('Backspace');
  await page.keyboard.insertText('setup: make');

  await shows(page, 'No problems');
  expect(await button(page, 'Push to a branch').isEnabled()).toBe(true);
});
