import { randomUUID } from 'node:crypto';
import { statSync } from 'node:fs';
import { join as joinPath } from 'node:path';
import { Api } from '../support/api';
import { runtree } from '../support/cli';
import { say, scriptedModel } from '../support/model';
import { newEmail, PASSWORD, statusOf } from '../support/people';
import { sharedStack } from '../support/stack';
import { startWorkflow } from '../support/workflow';

let stack, api;
beforeAll(async () => (stack = await sharedStack()));
beforeEach(async () => (api = await stack.newWorkspace()));

/** The CLI on a machine that has no stack. It gives what was printed, with stderr if the command failed. */
function laptop(env = {}) {
  const home = joinPath(process.env.TEST_FOLDER, 'homes', `laptop-${randomUUID()}`);
  const run = async (line, input = '') => {
    const { code, stdout, stderr } = await runtree(line.split(' '), {
      env: { RUNTREE_HOME: home, ...env },
      input,
    });
    return (code === 0 ? stdout : `${code} ${stderr}`).trim();
  };
  return Object.assign(run, { home });
}
const adminsLaptop = () => laptop({ RUNTREE_URL: api.url, RUNTREE_TOKEN: api.token });
const linkIn = (text) => /http\S+/.exec(text)[0];

test('a teammate joins by a link, makes a token, forgets the password and is removed', async () => {
  const [admin, ann, email] = [adminsLaptop(), laptop(), newEmail('ann')];
  const invitation = linkIn(await admin(`member invite ${email} --name ann --role viewer`));
  expect(await admin('member invitations')).toMatch(/\nann +viewer +ann\S+ +admin/);

  expect(await ann(`login ${invitation}`, `${PASSWORD}\r\n`)).toContain('Signed in as ann, viewer in');
  expect(statSync(joinPath(ann.home, 'login.json')).mode & 0o777).toBe(0o600);
  expect(await ann('members')).toBe(
    '2 error: This needs the role member, and you act as viewer. Ask an admin to list members.',
  );
  await admin('member role ann member');
  const token = new Api(api.url, await ann('token create ci --days 7'));
  expect(await token.get('/me')).toMatchObject({ name: 'ann', role: 'member' });
  expect(await admin('tokens')).toMatch(/ ci +ann +member +\d+s ago/);
  await ann('token revoke ci');
  expect(await statusOf(token)).toBe(401);

  const reset = linkIn(await admin(`member reset-password ${email}`));
  await ann(`login ${reset}`, 'a second password');
  await ann('account password', 'a second password\na third password\n');
  expect(await ann('logout')).toBe('Signed out.');
  expect(await ann(`login ${email} --url ${api.url}/`, 'a third password')).toContain('ann, member in');

  await admin(`member remove ${email}`);
  expect(await ann('whoami')).toContain('This token is not valid, or no longer');
  expect(await admin('audit -n 2')).toMatch(/admin cli +Remove a member +\w{8} ann\n.*ann cli +Sign in/);
});

test('the first admin sets a password, creates a workspace and works in it', async () => {
  const [first, later, email, name] = [adminsLaptop(), laptop(), newEmail(), `team-${Date.now()}`];
  await first(`account password --email ${email}`, PASSWORD);
  await first(`workspace create ${name}`);
  await first(`--workspace ${name} secret set THEIRS`, 'made-up-value');

  await later(`login ${email} --url ${api.url}`, PASSWORD);
  expect(await later('secrets')).toContain('No secrets');
  expect(await later('workspace use nowhere')).toBe('2 error: You are no member of a workspace nowhere.');
  expect(await later(`workspace use ${name}`)).toBe(`Now in ${name}, as admin.`);

  expect(await later('secrets')).toContain('THEIRS');
  expect(await later('workspaces')).toMatch(new RegExp(`${name} +admin +in use`));
});

test('usage has what agents really spent, and a run that a replay reused only once', async () => {
  await using model = await scriptedModel(api, () => [say('Done')]);
  const run = await startWorkflow(
    api,
    `
    plan: { kind: agent, model: claude-sonnet-4-6, prompt: Plan it, next: build }
    build: { kind: agent, model: acme-coder, prompt: Build it }`,
  );
  const { totalCostUsd } = await run.finished();
  const replay = await run.replay({ fromRunId: (await run.node('build')).id });
  await replay.finished();

  const printed = await adminsLaptop()('usage --by model');

  expect([model.requests.length, (await replay.node('plan')).reusedFromRunId]).toEqual([
    3,
    expect.any(String),
  ]);
  expect((await api.get('/usage')).total).toMatchObject({ runs: 3, costUsd: totalCostUsd, tokens: 3150 });
  expect(printed).toMatch(/\nclaude-sonnet-4-6 +1 +100% +[\d.]+s +\$0\.003\d +\$0\.003\d\n/);
  expect(printed).toMatch(/\nacme-coder +2 +100% +[\d.]+s +unpriced +unpriced\n/);
  expect(printed).toMatch(/\nTotal +3 .* > \$0\.003\d /);
});
