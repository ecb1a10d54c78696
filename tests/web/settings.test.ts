import { AGENTS } from '../../domain/agent/agent';
import { sharedStack } from '../support/stack';
import {
  expectAccessible,
  field,
  fill,
  lists,
  PHONE,
  placeholderOf,
  press,
  shows,
  submit,
  useBrowser,
} from './browser';

const { open } = useBrowser();
let stack, api;
beforeAll(async () => (stack = await sharedStack()));
beforeEach(async () => (api = await stack.newWorkspace()));

const unfold = (page, title) => page.locator('summary', { hasText: title }).click();
const closed = (page) => page.getByRole('dialog').waitFor({ state: 'detached' });

test("a project's sandbox and budget are saved, and a mistake is named at its field", async () => {
  const project = await api.project();
  const page = await open(api, '/settings');
  await press(page, 'Edit shop');
  await unfold(page, 'Sandbox');
  await submit(page, 'Save', {
    'Monthly budget ($)': '50',
    Image: 'full',
    Setup: 'script',
    'Setup script': 'make deps',
    'Allowed hosts': 'api.example.com, *.example.org\n',
    Services: 'db: { image: "postgres:17"',
  });
  await shows(page.getByRole('alert'), 'Services: is not valid YAML');
  expect(await field(page, 'Services').getAttribute('aria-invalid')).toBe('true');
  await expectAccessible(page);
  await submit(page, 'Save', { Services: 'db: { image: "postgres:17" }' });

  await shows(page, '$0.00 of $50.00 this month');
  const saved = await api.get(`/projects/${project.id}`);
  expect(saved).toEqual({
    ...project,
    monthlyBudgetUsd: 50,
    image: 'full',
    setup: 'make deps',
    allowedHosts: ['api.example.com', '*.example.org'],
    services: { db: { image: 'postgres:17' } },
  });

  await press(page, 'Edit shop');
  await unfold(page, 'Sandbox');
  await submit(page, 'Save', { Setup: 'none' });
  await closed(page);
  expect(await api.get(`/projects/${project.id}`)).toEqual({ ...saved, setup: '' });
});

test('a profile is made, edited and removed, and offers only the levels of its agent', async () => {
  await api.post('/secrets', { name: 'TEAM_KEY', value: 'made-up' });
  const page = await open(api, '/settings/profiles');
  await press(page, 'Add a profile');
  for (const title of ['Budget and rate limits', 'Tools', 'Sandbox']) await unfold(page, title);
  await fill(page, { Name: 'reviewer', Reasoning: 'max', Agent: 'gemini' });
  await lists(field(page, 'Reasoning').locator('option'), ['Default', 'Low', 'Medium', 'High']);
  expect(await placeholderOf(page, 'Model')).toBe(AGENTS.gemini.defaultModel);
  await fill(page, {
    Key: 'TEAM_KEY',
    Instructions: 'Be brief.',
    'Budget ($)': '2.5',
    'On a rate limit, an exhausted quota or an outage': 'wait',
    'Times to wait': '5',
    'MCP servers': 'files: { command: node, args: [mcp.js] }',
    Variables: 'TZ: UTC',
  });
  await expectAccessible(page);
  await submit(page, 'Save');
  await shows(page, 'Gemini CLI · TEAM_KEY · $2.50');

  const [profile] = (await api.get('/profiles')).items;
  expect(profile).toMatchObject({
    reasoning: null,
    instructions: 'Be brief.',
    onLimit: { action: 'wait', attempts: 5, seconds: 900 },
    mcpServers: { files: { command: 'node', args: ['mcp.js'] } },
    env: { TZ: 'UTC' },
  });
  await press(page, 'Edit reviewer');
  await submit(page, 'Save', { Reasoning: 'low' });
  await closed(page);
  expect((await api.get('/profiles')).items).toEqual([{ ...profile, reasoning: 'low' }]);

  await press(page, 'Remove reviewer');
  await submit(page, 'Remove');
  await shows(page, 'No profiles yet');
});

test('a secret is stored, never shown, replaced with a warning and removed, and the theme is remembered', async () => {
  const page = await open(api, '/settings/secrets', PHONE);
  await press(page, 'Add a secret');
  await submit(page, 'Store', { Name: 'GIT_TOKEN', Value: 'made-up-value', 'Base URL': api.url });
  await closed(page);
  await press(page, 'Add a secret');
  await fill(page, { Name: 'GIT_TOKEN ', Value: 'made-up-value-2' });
  await shows(page.getByRole('note'), 'GIT_TOKEN exists already');
  await submit(page, 'Store');
  await closed(page);
  expect((await api.get('/secrets')).items).toMatchObject([{ baseUrl: `${api.url}/` }]);
  await press(page, 'Replace GIT_TOKEN');
  await submit(page, 'Store', { Value: 'made-up-value-3', 'Base URL': '' });
  await closed(page);
  expect((await api.get('/secrets')).items).toMatchObject([{ baseUrl: null }]);
  await press(page, 'Theme: system');
  await press(page, 'Theme: light');
  await page.reload();
  await shows(page, 'GIT_TOKEN');

  expect(await page.content()).not.toContain('made-up-value');
  expect(await page.evaluate(() => getComputedStyle(document.body).colorScheme)).toBe('dark');
  await expectAccessible(page);
  await press(page, 'Remove GIT_TOKEN');
  await submit(page, 'Remove');
  await shows(page, 'No secrets yet');
});
