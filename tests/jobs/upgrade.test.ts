// Release 0.1 kept notifications, deliveries and reports in three queues of their own.
import { join } from 'node:path';
import { Api } from '../support/api';
import { receiver } from '../support/channels';
import { startWithPeople } from '../support/forges';
import { addGitTrigger } from '../support/forges/git-trigger';
import { relayTo } from '../support/forges/relay';
import { scratch } from '../support/repo';
import { Stack } from '../support/stack';
import { until } from '../support/until';
import { startWorkflow, workflowHandle } from '../support/workflow';
import { buildRelease } from '../upgrade/release';

const ASKS = '\n  review: { kind: human, next: done }\n  done: { kind: end }';

test('what release 0.1 left queued is done after the upgrade, and after its backup is restored', async () => {
  const release = await buildRelease('0.1');
  await using stack = await new Stack().up(release.cli);
  const api = stack.admin;
  const { forge, bot, newRepo } = await startWithPeople('github');
  await using _ = forge;
  let isDown = true;
  let reports = 0;
  await using hook = await receiver(() => (isDown ? [503, ''] : [200, 'ok']));
  await using relay = await relayTo(forge.apiUrl, ({ request: { method, url }, response }) => {
    if (isDown && url.includes('/ann/permission')) response.writeHead(503).end();
    // Kept from the forge, or the restored install would find its report posted already.
    else if (method === 'POST' && url.endsWith('/issues/1/comments')) {
      reports++;
      response.writeHead(201, { 'content-type': 'application/json' }).end('{ "id": 1 }');
    }
  });
  const repo = await newRepo();
  const project = await repo.as(bot).project(api);
  await api.patch(`/projects/${project.id}`, { forge: { ...project.forge, apiUrl: relay.apiUrl } });
  const [reported, commented] = [await repo.issue('One'), await repo.issue('Another')];

  const credentials = { url: hook.url };
  const channel = await api.post('/channels', {
    name: 'team',
    kind: 'slack',
    events: ['approval_needed'],
    credentials,
  });
  const waiting = await startWorkflow(api, ASKS, { project, issue: { number: reported } });
  await until('a failed notification', async () => (await api.get(`/channels/${channel.id}`)).lastError);
  const trigger = await addGitTrigger(api, project, { event: 'comment', registerWebhook: undefined });
  await repo.webhook(trigger.hookUrl, trigger.secret);
  await repo.comment(commented, '/runtree do that');
  await trigger.delivery('a failed delivery', ({ reason }) => /tried again/.test(reason));
  const backup = join(scratch(), 'backup.tar');
  expect(await stack.cli(['backup', backup], { cli: release.cli })).toMatchObject({ code: 0 });
  await stack.signal('up', 'SIGINT');
  isDown = false;

  async function expectAllDone(install, times) {
    const admin = new Api(install.record.url, api.token);
    const deliveries = async () => (await admin.get(`${trigger.path}/deliveries?status=started`)).items;
    expect((await hook.got(times)).at(-1).raw).toContain('Approval needed');
    await until('the delivery', async () => (await deliveries()).length === 1);
    expect(reports).toBe(times - 1);
    await workflowHandle(admin, waiting).decide('review', 'approve');
    await until('the report', () => reports === times);
    await install.destroy();
  }

  await expectAllDone(await stack.up(), 1);
  await using restored = new Stack();
  expect(await restored.cli(['restore', backup])).toMatchObject({ code: 0, stderr: '' });
  await expectAllDone(await restored.up(), 2);
}, 900_000);
