import { asked, ASK, modelReplying } from '../messages/support';
import { startBatch } from '../support/batch';
import { receiver } from '../support/channels';
import { SONNET } from '../support/claude';
import { startGitHub } from '../support/forges/github';
import { bash } from '../support/model';
import { join, PASSWORD } from '../support/people';
import { makeRepo } from '../support/repo';
import { sharedStack } from '../support/stack';
import { sh, startWorkflow } from '../support/workflow';
import { expectAccessible, lists, PHONE, press, shows, submit, useBrowser } from './browser';

const { open, visit } = useBrowser();
let api;
beforeEach(async () => (api = await (await sharedStack()).newWorkspace()));

const section = (page, name) => page.getByRole('region', { name, exact: true });
const row = (page, name, title) => section(page, name).getByRole('listitem', { name: title, exact: true });

test('a morning is dealt with on a phone, without leaving the page', async () => {
  const project = await api.project(makeRepo().clone('--bare').path);
  await using _ = await modelReplying(api, [bash(ASK)]);
  const item = (title, prompt, needs = []) => ({ title, prompt, needs });
  const batch = await startBatch(
    api,
    {
      totals: item('Round the totals', 'echo a > totals.txt'),
      export: item('Export the totals as CSV', 'echo a > export.txt', ['totals']),
      search: item('Search <b>by name</b>', 'echo a > search.txt'),
      tax: item('Add the tax tables', 'exit 1'),
      invoice: item('Show tax on invoices', 'true', ['tax']),
    },
    { project, title: 'Tuesday night', land: 'merge' },
  );
  const single = await startWorkflow(
    api,
    `
    work: ${sh('echo b > bump.txt', 'next: review')}
    review: { kind: human, message: Ship the new versions?, next: done }
    done: { kind: end }`,
    { project, title: 'Update the dependencies' },
  );
  const asking = await api.start('Round the discounts.', {
    project,
    title: 'Round the discounts',
    ...SONNET,
  });
  await Promise.all([batch.approval(), single.at('review'), asked(asking)]);

  const viewer = await join(api, 'val', 'viewer');
  const watched = await visit(api.url, { signIn: { email: viewer.email, password: PASSWORD } });
  await shows(row(watched, 'Questions', 'Round the discounts'), 'Half-up or half-even?');
  await lists(watched.getByRole('button', { name: /^(Approve|Retry|Dismiss|Answer)/ }), []);

  const page = await open(api, '/', PHONE);
  await shows(row(page, 'Ready to land', 'Update the dependencies'), 'Nothing was verified');
  await shows(section(page, 'Ready to land'), 'Search <b>by name</b>');
  await expectAccessible(page);

  await press(page, 'half-even');
  await row(page, 'Also finished', 'Round the discounts').waitFor();

  await press(page, 'Approve Update the dependencies');
  await shows(page.getByRole('dialog'), 'Ship the new versions?');
  await submit(page, 'Approve');
  expect((await single.finished()).status).toBe('succeeded');

  await press(page, 'Dismiss Show tax on invoices');
  await row(page, 'Could not be done', 'Show tax on invoices').waitFor({ state: 'detached' });

  await page.getByRole('checkbox', { name: 'Round the totals' }).uncheck();
  await page.getByRole('button', { name: /land 1 of 3 items/ }).click();
  await row(page, 'Landed', 'Search <b>by name</b>').waitFor({ timeout: 90_000 });

  await press(page, 'Retry Add the tax tables');
  await shows(row(page, 'Could not be done', 'Add the tax tables'), '2 attempts');
  expect(new URL(page.url()).pathname).toBe('/today');
  await api.post(`/runs/${batch.id}/cancel`);
  await batch.finished();
});

test('an offered item shows its size, its verdict and the default that it took, and once published is sent back from its row', async () => {
  await using github = await startGitHub();
  const project = await (await (await github.user('ann')).repo('cart')).project(api);
  await using model = await modelReplying(api, [
    bash(`echo hello > greeting.txt; ${ASK} --default half-even`),
  ]);
  const greeting = {
    title: 'Greet',
    prompt: 'Greet.',
    agent: 'claude',
    model: SONNET.model,
    limits: { answerSeconds: 1 },
  };
  const batch = await startBatch(api, { greeting }, { project });
  const page = await open(api, '/today');
  const greet = row(page, 'Ready to land', 'Greet');
  await batch.approval();
  await shows(greet, '1 file +1 −0');
  await shows(greet, '✓ Passed');
  await shows(greet, 'it took its default: Half-up or half-even? → half-even');

  await press(page, 'Open a pull request with 1 item');
  await section(page, 'Ready to land')
    .getByRole('link', { name: 'Pull request #1' })
    .waitFor({ timeout: 60_000 });
  await batch.finished();
  await press(page, 'Send back: Greet');
  await submit(page, 'Send back', { 'What should change?': 'In capitals.' });

  await row(page, 'Still working', 'Greet').waitFor();
  await page.getByRole('checkbox', { name: 'Greet' }).waitFor({ timeout: 120_000 });
  expect(model.userText(-1)).toContain('In capitals.');
  await api.post(`/runs/${(await api.get('/today')).ready[0].batch.id}/cancel`);
  await row(page, 'Ready to land', 'Greet').getByRole('checkbox').waitFor({ state: 'detached' });
}, 300_000);

test('an empty morning says how to hand over a backlog, and a channel is given a digest', async () => {
  await using hook = await receiver();
  await api.project();
  const { id } = await api.post('/channels', { name: 'team', kind: 'slack', credentials: { url: hook.url } });
  const page = await open(api, '/', { timezoneId: 'Europe/Berlin' });
  await shows(page, 'Welcome to Runtree');
  await shows(page, 'Hand over a backlog in the evening');
  await expectAccessible(page);

  await page.goto('/settings/channels');
  await press(page, 'Edit team');
  await page.getByLabel('Send Today as one digest').check();
  await submit(page, 'Save', { 'Time zone': 'Mars', 'Hold messages from': '19:00' });
  await shows(page, 'Must be an IANA time zone');
  await expectAccessible(page);
  await submit(page, 'Save', { 'Time zone': 'Europe/Berlin' });

  await shows(page, 'A digest at 07:30 (Europe/Berlin), in place of the messages from 19:00 on');
  await api.send('DELETE', `/channels/${id}`);
});
