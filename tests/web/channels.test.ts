import { fakeDiscord, fakeTelegram, receiver } from '../support/channels';
import { join, newToken } from '../support/people';
import { directWith, fakeSlack, GENERAL } from '../support/slack';
import { sharedStack } from '../support/stack';
import { button, expectAccessible, field, fill, PHONE, press, shows, submit, useBrowser } from './browser';

const browser = useBrowser();
let api;
beforeEach(async () => (api = await (await sharedStack()).newWorkspace()));
afterEach(async () => {
  for (const { id } of (await api.get('/channels')).items) await api.send('DELETE', `/channels/${id}`);
});

test('an admin adds a Telegram channel, mends and tests it, and links their account', async () => {
  await using telegram = await fakeTelegram();
  await using discord = await fakeDiscord();
  await api.post('/channels', { name: 'guild', ...discord.channel({ chatId: '500' }) });
  await Promise.all([api.project(), api.project(undefined, { name: 'blog' })]);
  const page = await browser.open(api, '/settings/channels');
  const row = page.getByRole('list', { name: 'channels' }).getByRole('listitem').filter({ hasText: 'team' });

  await press(page, 'Add a channel');
  await page.getByText('Connection', { exact: true }).click();
  await field(page, 'Run finished, in any way').uncheck();
  await field(page, 'blog').check();
  await submit(page, 'Save', {
    Name: 'team',
    'API URL': telegram.url,
    'Bot token': 'nonsense',
    'Chat id': '-900',
  });
  await shows(page, 'Must be as BotFather gave it');
  await expectAccessible(page);
  await submit(page, 'Save', { 'Bot token': '1234:wrong-token' });
  await press(row, 'Send a test');
  await shows(page.getByRole('dialog'), 'Telegram answered 401');
  await press(page, 'Close');
  await shows(row, 'Telegram answered 401');
  await press(page, 'Messages to team');
  await shows(page, "Registering the bot's commands");
  await expectAccessible(page);
  await press(page, 'Close');

  await press(page, 'Edit team');
  expect(await field(page, 'Bot token').inputValue()).toBe('');
  await submit(page, 'Save', { 'Bot token': telegram.botToken });
  await press(row, 'Send a test');
  await shows(row, 'Test sent');
  expect(telegram.messages(-900)).toHaveLength(1);
  expect((await api.get('/channels?name=team')).items).toMatchObject([
    {
      events: ['approval_needed', 'run_failed', 'budget_reached', 'trigger_paused'],
      projectIds: { length: 1 },
    },
  ]);

  await press(row, 'Link my account');
  await telegram.say(11, await page.getByText(/^\/link /).innerText());
  await shows(page, 'User 11 is now linked to admin');
  await press(page, 'Close');
  await expectAccessible(page);
  await press(page, 'Unlink User 11');
  await submit(page, 'Unlink');
  await page.getByText('Linked chat accounts').waitFor({ state: 'detached' });
});

test('an admin adds a Slack app from its manifest, and links their account', async () => {
  await using slack = await fakeSlack();
  const page = await browser.open(api, '/settings/channels');

  await press(page, 'Add a channel');
  await fill(page, { Name: 'team', Kind: 'slack_app' });
  expect(await page.getByRole('link', { name: 'Create the app in Slack' }).getAttribute('href')).toBe(
    (await api.get('/slack-manifest')).createUrl,
  );
  await page.getByText('Connection', { exact: true }).click();
  await submit(page, 'Save', {
    'API URL': `${slack.url}/api`,
    'Bot token': slack.botToken,
    'App-level token': `${slack.appToken}x`,
    'Chat id': GENERAL,
  });
  await shows(page, 'App-level token: is wrong');
  await expectAccessible(page);
  await submit(page, 'Save', { 'App-level token': slack.appToken });

  await press(page, 'Link my account');
  await slack.say(
    'U0ADA',
    await page.getByText(/^@Runtree link /).innerText(),
    directWith('U0ADA'),
    'Linked',
  );
  await shows(page, 'U0ADA is now linked to admin');
});

test('each other kind can be added, and a viewer on a phone may only link', async () => {
  await using hook = await receiver();
  await using discord = await fakeDiscord();
  const page = await browser.open(api, '/settings/channels');
  async function add(Kind, values) {
    await press(page, 'Add a channel');
    await fill(page, { Name: Kind, Kind, ...values });
    await submit(page, 'Save');
    await button(page, `Edit ${Kind}`).waitFor();
  }

  await add('slack', { 'Webhook URL': hook.url });
  await add('webhook', { URL: hook.url });
  await add('email', {
    'SMTP server': '127.0.0.1',
    Port: new URL(hook.url).port,
    From: 'a@example.com',
    To: 'b@example.com, c@example.com',
  });
  await press(page, 'Edit email');
  await field(page, 'Enabled').uncheck();
  await submit(page, 'Save', { Port: '' });
  await shows(page, 'Disabled');
  const [{ settings }] = (await api.get('/channels?name=email')).items;
  expect(settings).toEqual({
    host: '127.0.0.1',
    security: 'starttls',
    from: 'a@example.com',
    to: ['b@example.com', 'c@example.com'],
  });

  await api.post('/channels', { name: 'guild', ...discord.channel() });
  const val = await newToken(await join(api, 'val', 'viewer'));
  const phone = await browser.open(val, '/settings/channels', PHONE);
  await button(phone, 'Link my account').waitFor();
  expect(await phone.getByRole('button', { name: /Add a channel|Send a test|Edit|Remove/ }).count()).toBe(0);
  await expectAccessible(phone);
});
