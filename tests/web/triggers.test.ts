import { PASSWORD, startMailServer } from '../support/mail-server';
import { ADA, message } from '../support/signed-mail';
import { sharedStack } from '../support/stack';
import { saveWorkflow } from '../support/triggers';
import { expectAccessible, fact, field, fill, PHONE, press, shows, submit, useBrowser } from './browser';

const { open } = useBrowser();
let stack, api, workflow;
beforeAll(async () => (stack = await sharedStack()));
beforeEach(async () => {
  api = await stack.newWorkspace();
  workflow = await saveWorkflow(api, { inputs: "{ goal: { type: string, default: '' } }" });
});
afterEach(async () => {
  for (const { id } of (await api.get('/triggers')).items) await api.send('DELETE', `/triggers/${id}`);
});

async function newTrigger(kind, options = {}) {
  const page = await open(api, '/triggers', options);
  await press(page, 'New trigger');
  await fill(page, { Kind: kind, Starts: 'workflow', Workflow: workflow.id });
  return page;
}
const closed = (page) => page.getByRole('dialog').waitFor({ state: 'detached' });

test('a schedule is previewed as it is typed, run now, edited and paused', async () => {
  const page = await newTrigger('schedule');
  await fill(page, { Cron: '30 25 * * *' });
  await shows(page, 'has "25" for the hour');
  await fill(page, { Name: 'nightly', Cron: '30 2 25-31 3 */7', 'Time zone': 'Europe/Berlin' });
  await shows(page, 'is skipped: the clocks jump over it');
  await fill(page, { Cron: '30 2 1 1 *', Inputs: 'goal: Update' });
  await field(page, 'shop').check();
  await shows(page, 'only in January');
  await expectAccessible(page);
  await submit(page, 'Create');

  await press(page, 'Run now');
  await page.getByRole('img', { name: 'Succeeded' }).waitFor();
  await press(page, 'Edit');
  await submit(page, 'Save', { Repeats: 'every', Interval: '52w' });
  await closed(page);
  await shows(fact(page, 'When'), 'Every 52w');
  await expectAccessible(page);
  await press(page, 'Pause');
  await shows(page, 'Paused by');
  expect((await api.get('/triggers')).items).toMatchObject([
    {
      name: 'nightly',
      cron: null,
      every: '52w',
      inputs: { goal: 'Update' },
      projectIds: [workflow.projectId],
    },
  ]);

  await page.getByRole('region', { name: 'Deliveries' }).getByRole('link').click();
  await fact(page, 'Trigger').getByRole('link', { name: 'nightly' }).click();
  await field(page, 'Breadcrumbs').getByRole('link', { name: 'Triggers' }).click();
  await shows(field(page, 'Triggers'), 'Paused');
  await expectAccessible(page);
});

test("a webhook's secret is shown once, and its log follows what arrives, on a phone", async () => {
  const page = await newTrigger('webhook', PHONE);
  await submit(page, 'Create', { Filter: 'payload.level ==' });
  await shows(page.getByRole('alert'), 'Filter: has a bad expression');
  await submit(page, 'Create', { Filter: 'payload.level == "error"' });
  const shown = (name) => page.getByRole('dialog').getByRole('region', { name }).locator('pre').innerText();
  const [url, secret] = [await shown('Address'), await shown('Secret')];
  await expectAccessible(page);
  await page.getByRole('link', { name: 'Done' }).click();
  await shows(page, 'Nothing has reached it yet');

  const call = (token, body) =>
    fetch(url, { method: 'POST', headers: { authorization: `Bearer ${token}` }, body });
  await call('wrong', '{}');
  await call(secret, '{ "level": "<b>info</b>" }');
  await shows(page, "The token is not this trigger's secret.");
  await shows(page, 'The filter is not true');
  await expectAccessible(page);
  expect(await page.content()).not.toContain(secret);
  await press(page, 'Payload');
  await shows(page, '<b>info</b>');
  await press(page, 'Close');

  await press(page, 'Rotate secret');
  await submit(page, 'Rotate');
  expect((await call(await shown('Secret'), '{}')).status).toBe(202);
  expect((await call(secret, '{}')).status).toBe(401);
});

test('a mailbox names a wrong password at its field, and can be tested', async () => {
  const server = await startMailServer();
  try {
    const user = server.newAccount();
    await server.send(user, message({ To: user }));
    const page = await newTrigger('email');
    const connection = {
      'IMAP server': '127.0.0.1',
      Port: String(server.ports.imap),
      Security: 'none',
      User: user,
    };
    await submit(page, 'Create', {
      ...connection,
      Password: 'wrong',
      'Allowed senders': `${ADA}, @example.org\n`,
    });
    await shows(page.getByRole('alert'), 'refuses the password');
    expect(await field(page, 'Password').getAttribute('aria-invalid')).toBe('true');
    await expectAccessible(page);
    await submit(page, 'Create', { Password: PASSWORD });

    await press(page, 'Test');
    await shows(page, 'It has no DKIM signature from example.com.');
    await expectAccessible(page);
  } finally {
    await server.close();
  }
});
