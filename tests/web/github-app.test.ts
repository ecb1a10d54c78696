import { appUrlOf, startGitHubWithApps } from '../support/forges/github-apps';
import { addGitTrigger } from '../support/forges/git-trigger';
import { sharedStack } from '../support/stack';
import { expectAccessible, field, press, shows, submit, useBrowser } from './browser';

const browser = useBrowser();

test('an admin makes an app in a few clicks, and a project and its trigger use it', async () => {
  const api = await (await sharedStack()).newWorkspace();
  await using forge = await startGitHubWithApps();
  const repo = await (await forge.user('ann')).repo('shop');
  const page = await browser.open(api, '/settings/github');
  const follow = (name) => page.getByRole('link', { name, exact: true }).click();

  await follow('Make an app');
  await field(page, 'Organisation').fill('acme');
  await field(page, "GitHub's address").fill(forge.url);
  await expectAccessible(page);
  await press(page, 'Continue on GitHub');
  await follow('Create GitHub App');
  await follow('Install');
  await shows(page, 'Installed on all repositories of acme');
  await expectAccessible(page);

  const [app] = forge.apps;
  app.replaceKey();
  await page.goto('/settings/github');
  await shows(page, 'refused the key');
  await press(page, `Replace the key of ${app.slug}`);
  await submit(page, 'Store', { 'Private key': app.key });
  await shows(page, 'Installed on all repositories of acme');

  await page.goto('/settings/projects');
  await press(page, 'Add a project');
  await submit(page, 'Save', { Repository: appUrlOf(repo), 'GitHub App': app.slug });
  await shows(page, `${appUrlOf(repo)} · GitHub`);

  const trigger = await addGitTrigger(api, (await api.get('/projects')).items[0], { event: 'comment' });
  await page.goto(trigger.path);
  await shows(page, `shop: The GitHub App ${app.slug} sends the events.`);
  await expectAccessible(page);

  await page.goto('/settings/github?code=abc&state=forged');
  await shows(page.getByRole('alert'), 'is not of an app that you began');
});

test('only the page that makes an app may post a form to another site', async () => {
  const { url } = (await sharedStack()).admin;
  const policyOf = async (path) => (await fetch(url + path)).headers.get('content-security-policy');

  expect(await policyOf('/settings/github/new?owner=acme')).toContain('form-action *');
  expect(await policyOf('/settings/github')).toContain("form-action 'none'");
});
