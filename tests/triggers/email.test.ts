import { join } from 'node:path';
import { PASSWORD, startMailServer } from '../support/mail-server';
import { join as invite } from '../support/people';
import { ADA, message, multipart, prepend, sign, startDns } from '../support/signed-mail';
import { Stack } from '../support/stack';
import { addTrigger, saveWorkflow } from '../support/triggers';
import { until } from '../support/until';
import { workflowHandle } from '../support/workflow';

let dns, server, stack, api, workflowId;
beforeAll(async () => {
  dns = await startDns();
  server = await startMailServer();
  stack = await new Stack(undefined, {
    RUNTREE_DNS_SERVERS: dns.address,
    NODE_EXTRA_CA_CERTS: join(process.env.TEST_FOLDER, 'tls.crt'),
  }).up();
  api = stack.admin;
  workflowId = (await saveWorkflow(api, { inputs: '{ subject: { type: string }, body: { type: string } }' }))
    .id;
});
afterAll(async () => {
  await stack?.destroy();
  await server?.close();
  dns.close();
});

const definition = (user, more = {}) => ({
  ...{ kind: 'email', workflowId, host: '127.0.0.1', port: server.ports.imaps },
  ...{ user, secret: PASSWORD, senders: [ADA, '@example.org'], ...more },
});
const mail = (user, Subject, headers = {}) => message({ To: user, Subject, ...headers });
const send = async (user, subject) => server.send(user, await sign(mail(user, subject)));
const subjects = async (trigger) => (await trigger.runs()).map(({ input }) => input.inputs.subject);

test('a signed message starts one run, and a forged, automatic, earlier or replayed one starts none', async () => {
  const user = server.newAccount();
  await send(user, 'Was here before');
  const trigger = await addTrigger(api, definition(user));
  const genuine = await sign(mail(user, 'Fix the cart'));

  await server.send(user, mail(user, 'Forged', { 'Authentication-Results': 'mx; dkim=pass; dmarc=pass' }));
  await server.send(user, await sign(mail(user, 'Out of office', { 'Auto-Submitted': 'auto-replied' })));
  await server.send(user, genuine);
  await server.send(user, prepend('Resent-From: eve@example.net', genuine));
  await send(user, 'Last');

  expect((await trigger.handled(4)).map(({ summary, status }) => [summary, status])).toEqual([
    [`${ADA}: Forged`, 'refused'],
    [`${ADA}: Out of office`, 'refused'],
    [`${ADA}: Fix the cart`, 'started'],
    [`${ADA}: Last`, 'started'],
  ]);
  expect((await trigger.runs())[0]).toMatchObject({
    title: 'Fix the cart',
    triggerKind: 'email',
    triggerContext: { from: ADA, triggerId: trigger.id },
    input: { inputs: { subject: 'Fix the cart', body: 'Please fix it.' } },
  });

  const { messages, latest } = await api.post(`${trigger.path}/test`);
  expect(messages).toBe(6);
  expect(latest[0]).toEqual({ summary: `${ADA}: Last`, reason: null });
  expect(latest[4].reason).toBe('It has no DKIM signature from example.com.');
  expect(await server.asUser(user, (client) => client.status('INBOX', { unseen: true }))).toMatchObject({
    unseen: 6,
  });
  expect((await stack.dump()) + stack.logs + JSON.stringify(trigger)).not.toContain(PASSWORD);
});

test('the member who has sent the mail may not approve its work', async () => {
  const admin = await stack.newWorkspace();
  await Promise.all([invite(admin, 'ada', 'member', ADA), invite(admin, 'bob')]);
  const project = await admin.project(undefined, { requireOtherApprover: true });
  const nodes = '\n  ask: { kind: human, next: { approve: done, reject: done } }\n  done: { kind: end }';
  const user = server.newAccount();
  const workflow = await saveWorkflow(admin, { nodes, project });
  const trigger = await addTrigger(admin, definition(user, { workflowId: workflow.id }));

  await send(user, 'Fix the cart');

  const run = workflowHandle(admin, await until('its run', async () => (await trigger.runs())[0]));
  expect((await run.at('ask')).whoMayApprove).toEqual(['bob']);
});

test("attachments reach a task's sandbox", async () => {
  const user = server.newAccount();
  const task = await api.task('cat "$RUNTREE_ATTACHMENTS"/trace.log');
  const target = { workflowId: undefined, taskId: task.id };
  const trigger = await addTrigger(
    api,
    definition(user, { ...target, port: server.ports.imap, security: 'starttls' }),
  );
  const parts = [
    ['Content-Type: text/plain', 'See the trace.'],
    ['Content-Disposition: attachment; filename=trace.log', 'TypeError at line 3'],
  ];
  await server.send(user, await sign(multipart({ To: user }, parts)));

  const run = api.handle({ id: (await trigger.handled(1))[0].starts[0].runId });
  expect(await run.output()).toEqual(['TypeError at line 3']);
  expect((await run.read()).input.inputs).toEqual({
    from: ADA,
    subject: 'A request',
    body: 'See the trace.',
  });
  expect((await api.get(`/tasks/${task.id}`)).attachmentIds).toEqual([]);
});

test('each message starts one run across a crash, a second worker, a lost connection and new uids', async () => {
  const user = server.newAccount();
  const before = await sign(mail(user, 'Before'));
  const file = (source, date = undefined) =>
    server.asUser(user, (client) => client.append('Work', source, [], date));
  await server.asUser(user, (client) => client.mailboxCreate('Work'));
  await file(before);
  const trigger = await addTrigger(api, definition(user, { folder: 'Work' }));
  const [one, two, three, four] = await Promise.all(
    ['1', '2', '3', '4'].map((subject) => sign(mail(user, subject))),
  );
  await file(one);
  await trigger.handled(1);

  await using second = stack.startWorker();
  await Promise.all([stack.crash('worker'), file(two), second.ready]);
  await trigger.handled(2);

  await server.asUser(user, (client) => client.mailboxDelete('Work'));
  await until('the trigger to show a problem', async () =>
    (await trigger.read()).problem?.includes('not being read'),
  );
  await server.asUser(user, (client) => client.mailboxCreate('Restored'));
  await server.asUser(user, async (client) => {
    await client.append('Restored', before, [], new Date(Date.parse(trigger.createdAt) - 5000));
    for (const source of [three, two, one]) await client.append('Restored', source);
    await client.mailboxRename('Restored', 'Work');
  });
  await trigger.handled(3);
  await file(four);
  await trigger.handled(4);

  expect(await subjects(trigger)).toEqual(['1', '2', '3', '4']);
  expect((await trigger.read()).problem).toBeNull();
});

test('a message waits out an outage of DNS, and holds up no other', async () => {
  const user = server.newAccount();
  const trigger = await addTrigger(api, definition(user));
  dns.failing.add('example.com');
  await send(user, 'Held');
  await server.send(
    user,
    await sign(mail(user, 'Other', { From: 'bo@example.org' }), { signingDomain: 'example.org' }),
  );

  await trigger.handled(1);
  await until('the outage to show', async () =>
    (await trigger.read()).problem?.includes('DNS does not answer'),
  );
  dns.failing.clear();
  await trigger.handled(2);
  expect(await subjects(trigger)).toEqual(['Other', 'Held']);
});

test('a mailbox that cannot be read is refused by the setting at fault', async () => {
  const user = server.newAccount();
  const refusal = async (method, path, body) => (await api.send(method, path, body)).body.detail;
  for (const [wrong, detail] of [
    [{ secret: undefined }, /^secret: is required/],
    [{ secret: 'wrong' }, /^secret: 127.0.0.1 refuses the password/],
    [{ folder: 'Nowhere' }, /^folder: does not open/],
    [{ port: server.ports.imap }, /^host: no IMAP connection .* with security tls/],
    [{ user: 'agent' }, /^address: is required/],
  ]) {
    expect(await refusal('POST', '/triggers', definition(user, wrong))).toMatch(detail);
  }

  const trigger = await addTrigger(api, definition(user));
  expect(await refusal('PATCH', trigger.path, { port: server.ports.imap })).toMatch(
    /^secret: is required again/,
  );
  await api.patch(trigger.path, { senders: ['@example.org'] });
  expect((await trigger.read()).senders).toEqual(['@example.org']);
});

test('the CLI adds a mailbox with a piped password, and tests it', async () => {
  const user = server.newAccount();
  await send(user, 'Hello');
  const { name } = await api.get(`/workflows/${workflowId}`);
  const flags = `--name inbox --workflow ${name} --host 127.0.0.1 --port ${server.ports.imaps} --user ${user} --sender ${ADA}`;
  const added = await stack.cli(['triggers', 'add', 'email', ...flags.split(' ')], {
    input: `${PASSWORD}\n`,
  });
  expect(added).toMatchObject({ code: 0, stdout: expect.stringContaining(`When mail arrives for ${user}`) });
  expect((await stack.cli(['triggers', 'test', 'inbox'])).stdout).toMatch(
    /1 message[^]*Hello +would be taken/,
  );
});
