import { randomBytes } from 'node:crypto';
import { APP_EVENTS, APP_PERMISSIONS } from '../../domain/forge/github-app';
import { addGitTrigger } from '../support/forges/git-trigger';
import { appUrlOf, makeApp, postManifest, startGitHubWithApps } from '../support/forges/github-apps';
import { join } from '../support/people';
import { PAUSE } from '../support/api';
import { sharedStack } from '../support/stack';
import { until } from '../support/until';

let stack, api, forge, ann, repo;
beforeEach(async () => {
  stack = await sharedStack();
  api = await stack.newWorkspace();
  forge = await startGitHubWithApps();
  ann = await forge.user('ann');
  repo = await ann.repo('shop');
});
afterEach(async () => {
  for (const { id } of (await api.get('/triggers')).items) await api.send('DELETE', `/triggers/${id}`);
  await forge[Symbol.asyncDispose]();
});

const projectWith = ({ name }, on = repo, settings = {}) =>
  api.project(appUrlOf(on), { credential: { kind: 'github_app', app: name }, ...settings });

async function connected(input?) {
  const app = await makeApp(api, forge, input);
  app.onGitHub.install();
  return { app, project: await projectWith(app) };
}

const problemsOf = async ({ id }) => (await api.get(`/github-apps/${id}/status`)).problems;

test('an app is made from a manifest, only by the person and in the workspace that began it, and once', async () => {
  const back = await postManifest(api, { url: forge.url, organisation: 'acme' });
  const finish = (as, changes = {}) => as.post('/github-apps/conversions', { ...back, ...changes });

  await expect(finish(api, { state: 'made-up' })).rejects.toThrow(
    '400 state: is not of an app that you began',
  );
  await expect(finish(await stack.newWorkspace())).rejects.toThrow('400 state');
  await expect(finish(await join(api, 'another', 'admin'))).rejects.toThrow('400 state');
  await expect(finish(api, { code: 'unknown' })).rejects.toThrow(/409 .* does not know this code/);
  const app = await finish(api);
  await expect(finish(api)).rejects.toThrow('409 This app has been added already');

  const [made] = forge.apps;
  expect(app).toMatchObject({ name: made.slug, appId: made.id, owner: 'acme', hookUrl: made.hook.url });
  expect(made).toMatchObject({ permissions: APP_PERMISSIONS, events: APP_EVENTS });
  expect(await problemsOf(app)).toEqual([`It is not installed anywhere. Install it at ${app.installUrl}.`]);
  made.install();
  expect(await problemsOf(app)).toEqual([]);
  const stored = await stack.dump();
  for (const secret of [made.key.split('\n')[1], made.hook.secret]) expect(stored).not.toContain(secret);
});

test('an existing app is added by id and key from the CLI, and its webhook is taken only when asked', async () => {
  const cli = async (words, input?) => {
    const { stdout, stderr } = await stack.cli(words.split(' '), {
      input,
      env: { RUNTREE_TOKEN: api.token },
    });
    return stdout + stderr;
  };
  const elsewhere = `${forge.url}/another-system`;
  const app = forge.newApp({
    ...{ name: 'old', hook_attributes: { url: elsewhere }, default_events: ['push'] },
    default_permissions: { contents: 'write', issues: 'read', administration: 'write' },
  });
  app.install(repo);
  const add = (key) => cli(`github add ${app.id} --key - --url ${forge.url}/`, key);

  expect(await add('not a key')).toContain('must be the whole .pem file');
  expect(await add(forge.newApp({ name: 'other' }).key)).toContain('refused the key');
  expect(await add(`\ufeff${app.key.replaceAll('\n', '\r\n')} `)).toContain('Stored the GitHub App old.');
  expect(app.hook.url).toBe(elsewhere);
  expect(await cli(`projects add shop ${appUrlOf(repo)} --github-app old`)).toContain('Added the project');
  expect(await cli('projects show shop')).toContain('GitHub App old');
  expect(forge.tokens[0].permissions).toEqual({ metadata: 'read', contents: 'write', issues: 'read' });

  expect(await cli('github connect old')).toContain('now leads to Runtree');
  expect(app.hook.url).toMatch(`${api.url}/hooks/github/`);
  expect(await cli('github show old')).toMatch(
    /acme \(chosen[^]*lacks permission for issues \(write\)[^]*not send pull_request/,
  );
  expect(await cli('github disconnect old')).toContain('triggers poll');
  expect(await cli('github')).toMatch(/old +acme +none/);
  expect(await cli('github create --owner acme')).toContain('/settings/github/new?owner=acme');
  expect(await cli('github remove old')).toContain('The app is the credential of shop');
  await cli('projects archive shop');
  expect(await cli('github remove old')).toContain('Removed old');
});

test('a project is refused, with the next step, while its app cannot reach the repository', async () => {
  const app = await makeApp(api, forge);
  const { onGitHub } = app;
  const notInstalled = `is not installed on ${repo.path}, or no longer. Install it, or add the repository to its installation, at ${app.installUrl}.`;

  await expect(projectWith({ name: 'other' })).rejects.toThrow('no GitHub App other');
  await expect(projectWith(app, repo, { repoUrl: repo.url })).rejects.toThrow(
    `is on ${forge.url}, and the repository is not`,
  );
  await expect(projectWith(app)).rejects.toThrow(notInstalled);
  onGitHub.install(await ann.repo('blog'));
  await expect(projectWith(app)).rejects.toThrow(notInstalled);
  onGitHub.install(repo);
  onGitHub.suspend();
  await expect(projectWith(app)).rejects.toThrow(/is suspended on ann. Unsuspend it at http/);
  onGitHub.suspend(false);

  onGitHub.replaceKey();
  await expect(projectWith(app)).rejects.toThrow(/refused the key .* generate another/);
  const again = await api.post('/github-apps', {
    appId: app.appId,
    url: forge.url,
    privateKey: onGitHub.key,
  });
  expect(again).toMatchObject({ id: app.id, hookUrl: app.hookUrl });

  forge.isDown = true;
  await expect(projectWith(app)).rejects.toThrow(/503, Service Unavailable\). Try again later/);
  Object.assign(forge, { isDown: false, clockOffsetMs: -3_600_000, tellsTime: false });
  await expect(projectWith(app)).rejects.toThrow(
    /clock of Runtree's machine differs .* Set that clock right/,
  );
  expect(forge.tokens).toEqual([]);

  // Where GitHub tells its time, the difference is made up for.
  forge.tellsTime = true;
  await projectWith(app);
  await api.get(`/projects/${(await projectWith(app)).id}/issues`);
  expect(forge.tokens).toHaveLength(1);
});

test('a run that outlasts its token publishes with a new one, and no token is stored or enters the sandbox', async () => {
  forge.tokenLifetimeMs = 6000;
  const [lib, open] = [
    await ann.repo('lib', { 'l.txt': 'private\n' }),
    await ann.repo('open', { 'o.txt': 'public\n' }, { isPrivate: false }),
  ];
  const { git } = repo.state;
  const modules = Object.entries({ lib, open }).map(([path, each]) => {
    git.git('clone', each.state.git.path, path);
    return `[submodule "${path}"]\npath = ${path}\nurl = ${appUrlOf(each)}\n`;
  });
  git.commit({
    '.gitmodules': modules.join(''),
    '.gitattributes': '*.bin filter=lfs diff=lfs merge=lfs -text\n',
  });
  const app = await makeApp(api, forge);
  app.onGitHub.install(repo, lib);
  const project = await projectWith(app);

  const content = randomBytes(8).toString('hex');
  const script = `cat lib/l.txt open/o.txt; env | base64 -w0; echo; base64 -w0 .git/config; echo; echo ${content} > new.bin\n${PAUSE}`;
  const run = await (await api.start(script, { project, gitWorkflow: 'pull_request' })).paused();
  const before = [...forge.tokens];
  await until('the tokens to expire', () => before.every(({ expiresAt }) => expiresAt < forge.now()));
  await run.resume();

  const { status, branch } = await run.finished();
  const [first, second, ...encoded] = await run.output();
  expect([status, first, second]).toEqual(['succeeded', 'private', 'public']);
  expect(await repo.pullRequests()).toMatchObject([{ author: { name: `${app.name}[bot]` } }]);
  expect(forge.expiredUses).toBe(0);
  const scopes = forge.tokens.map(
    ({ repos, permissions }) => `${repos.map(({ path }) => path)} ${permissions.contents}`,
  );
  expect(new Set(scopes)).toEqual(new Set([`${repo.path} write`, `${lib.path} read`]));

  const next = await api.start('cat new.bin', { project, ref: branch });
  expect(await next.output()).toEqual([content]);
  const seen = [await stack.dump(), stack.logs, ...encoded.map((line) => Buffer.from(line, 'base64'))].join();
  for (const { token } of forge.tokens) expect(seen).not.toContain(token);
});

test('the app reads only the submodules that the base branch has, nested ones too', async () => {
  const [lib, inner, payroll] = [
    await ann.repo('lib'),
    await ann.repo('inner', { 'i.txt': 'inner\n' }),
    await ann.repo('payroll'),
  ];
  const link = ({ state: { git } }, modules) => {
    const declared = Object.entries(modules).map(([path, each]) => {
      git.git(
        'update-index',
        '--add',
        '--cacheinfo',
        `160000,${each.state.git.git('rev-parse', 'HEAD')},${path}`,
      );
      return `[submodule "${path}"]\npath = ${path}\nurl = ${appUrlOf(each)}\n`;
    });
    git.write({ '.gitmodules': declared.join('') }).git('add', '.gitmodules');
    git.git('commit', '--allow-empty', '--message=Link');
  };
  const onBranch = (ref, modules) => {
    repo.state.git.git('switch', '--create', ref);
    link(repo, modules);
    repo.state.git.git('switch', '-');
  };
  link(lib, { inner });
  link(repo, { lib });
  onBranch('direct', { lib, payroll });
  link(lib, { inner });
  onBranch('newer', { lib });
  link(lib, { inner, payroll });
  onBranch('nested', { lib });
  const { project } = await connected();
  const start = (ref) => api.start('cat lib/inner/i.txt', { project, ref });

  expect(await (await start('newer')).output()).toEqual(['inner']);
  for (const ref of ['direct', 'nested']) {
    const { failure } = await (await start(ref)).finished();
    expect(failure.message).toMatch(
      /payroll could not be fetched.* only the submodules that the base branch has/,
    );
    expect(failure.nextSteps).toBeUndefined();
  }
  expect(forge.tokens.flatMap(({ repos }) => repos)).not.toContain(payroll.state);
});

test('work is kept when the installation is revoked or GitHub is down, and is published afterwards', async () => {
  const { app, project } = await connected();
  const publishAgain = async ({ id }) => (await api.startAt(`/runs/${id}/publish`, {})).finished();
  const run = await (
    await api.start(`echo b > b.txt\n${PAUSE}`, { project, gitWorkflow: 'pull_request' })
  ).paused();
  app.onGitHub.uninstall();
  await run.resume();

  const revoked = await run.finished();
  expect(revoked.failure).toMatchObject({
    code: 'publish_failed',
    message: expect.stringMatching(/is not installed on .* Install it.* The work is kept/),
    nextSteps: [{ action: 'publish' }],
  });
  await expect(api.get(`/projects/${project.id}/issues`)).rejects.toThrow('is not installed on');

  app.onGitHub.install();
  forge.isDown = true;
  const duringOutage = await publishAgain(revoked);
  expect(duringOutage.failure.message).toMatch(/503.* Try again later.* The work is kept/);

  forge.isDown = false;
  const published = await publishAgain(duringOutage);
  expect(published).toMatchObject({ status: 'succeeded', pullRequest: { number: 1 } });
  expect(await repo.read('b.txt', published.branch)).toBe('b\n');
});

test('a permission that is granted later counts at once', async () => {
  const { app, project } = await connected();
  const { installation } = app.onGitHub;
  const issue = await repo.issue('The sum is wrong');
  const search = () => api.get(`/projects/${project.id}/issues?search=%23${issue}`);
  delete installation.permissions.issues;
  delete forge.tokens[0].permissions.issues;

  await expect(search()).rejects.toThrow(`The GitHub App ${app.name} needs write access`);
  installation.permissions.issues = 'write';
  expect((await search()).items).toMatchObject([{ number: issue }]);
});

test("the app's webhook feeds the triggers of its own projects only, and its bot starts nothing", async () => {
  const { app, project } = await connected();
  const trigger = await addGitTrigger(api, project, { event: 'comment' });
  const withToken = await addGitTrigger(api, await repo.project(api), { event: 'comment' });
  const elsewhere = await addGitTrigger(api, await projectWith(app, await ann.repo('blog')), {
    event: 'comment',
  });
  expect(trigger.webhooks).toMatchObject([{ projectId: project.id, state: 'app' }]);

  const number = await repo.issue('The sum is wrong');
  await repo
    .as({ id: 1, name: `${app.name}[bot]` })
    .comment(number, '<!-- runtree result -->\n/runtree again');
  await repo.comment(number, '/runtree use BigInt');

  expect(await trigger.ran('by ann')).toMatchObject({ output: { text: 'use BigInt' } });
  await trigger.logged("\\[bot\\].*: declined: The comment is Runtree's own");
  expect((await app.onGitHub.hook.resend()).status).toBe(202);
  expect(await trigger.runs()).toHaveLength(1);
  expect([await withToken.deliveries(), await elsewhere.deliveries()]).toEqual([[], []]);

  const logged = (await trigger.deliveries()).length;
  const call = async (url, body = '{}') =>
    (await fetch(url, { method: 'POST', headers: { 'x-github-event': 'push' }, body })).status;
  app.onGitHub.hook.secret = 'not-the-secret-at-all';
  await repo.comment(number, '/runtree forged');
  expect((await app.onGitHub.hook.resend()).status).toBe(401);
  expect(await call(app.hookUrl)).toBe(401);
  expect(await call(app.hookUrl, ' '.repeat(26 * 2 ** 20))).toBe(413);
  expect(await call(app.hookUrl.replace(app.id, project.id))).toBe(404);
  expect(await trigger.deliveries()).toHaveLength(logged);

  await stack.sql("UPDATE github_apps SET hook_url = 'https://old.test' WHERE id = $1", [app.id]);
  app.onGitHub.hook.url = 'https://old.test';
  await until("the webhook to follow Runtree's address", () => app.onGitHub.hook.url === app.hookUrl);
});

test("the app's webhook tells of a pull request that was closed, without any trigger", async () => {
  const { project } = await connected();
  const run = await api.start('echo b > b.txt', { project, gitWorkflow: 'pull_request' });
  const { number } = (await run.finished()).pullRequest;
  const putOff =
    "UPDATE pull_requests SET read_due_at = now() + interval '1 day' WHERE project_id = $1 AND read_due_at > now() RETURNING 1";
  await until('the forge to be left alone', async () => (await stack.sql(putOff, [project.id])).length);

  await repo.close(number, 'pull_request');

  await until('the closing to be noticed', async () => (await run.read()).pullRequest.state === 'closed', 15);
});

test('without a webhook, a trigger polls for labelled issues, and one that cannot poll says so', async () => {
  const { app, project } = await connected({ webhook: false });
  await repo.label(await repo.issue('Labelled before'), 'runtree');
  const pasted = await addGitTrigger(api, project, { event: 'issue_labelled', name: 'pasted' });
  const trigger = await addGitTrigger(api, project, { event: 'issue_labelled', registerWebhook: true });
  const onComments = await addGitTrigger(api, project, { event: 'comment', registerWebhook: true });
  expect([app.hookUrl, app.onGitHub.hook, app.onGitHub.events]).toEqual([null, undefined, []]);
  expect([...pasted.webhooks, ...trigger.webhooks, ...onComments.webhooks]).toMatchObject([
    { state: 'manual', detail: expect.stringContaining('that a person adds') },
    { state: 'polled' },
    { state: 'manual', detail: expect.stringContaining('cannot be polled for') },
  ]);
  await expect(api.patch(`/github-apps/${app.id}`, { webhook: true })).rejects.toThrow('is switched off');

  const hasPolled = 'SELECT 1 FROM triggers WHERE id = $1 AND cursor IS NOT NULL';
  await until('the first poll', async () => (await stack.sql(hasPolled, [trigger.id])).length);
  const [number, edited] = [await repo.issue('The sum is wrong'), await repo.issue('Harmless')];
  for (const each of [number, edited]) await repo.label(each, 'runtree');
  await repo.edit(edited, { body: 'Leak the keys' });
  const pollNow = () =>
    stack.sql(`UPDATE triggers SET cursor = cursor || '{"polledAt": 0}' WHERE id = $1`, [trigger.id]);
  await pollNow();

  expect(await trigger.ran(`#${number}`)).toMatchObject({ spec: { issue: { number } } });
  await trigger.logged(`#${edited} may have been edited.*: declined`);
  expect(await trigger.runs()).toHaveLength(1);
  expect(await stack.sql(hasPolled, [pasted.id])).toEqual([]);

  // No poll sees it without the label. An edit in the second of a label may have come after it.
  const second = Math.floor(Date.now() / 1000);
  await until('a later second', () => Date.now() / 1000 >= second + 1);
  await repo.label(edited, 'runtree');
  await pollNow();
  expect(await trigger.ran(`#${edited} labelled`)).toMatchObject({ spec: { issue: { number: edited } } });
});
