import { hash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { DEFAULT_IMAGE } from '../../activities/containers/image';
import { runtree } from '../support/cli';
import { join } from '../support/people';
import { makeRepo } from '../support/repo';
import { sharedStack } from '../support/stack';
import { until } from '../support/until';
import { sh, startWorkflow } from '../support/workflow';
import { cliEnv, startEditing, startShell } from './support';

let stack;
beforeAll(async () => {
  stack = await sharedStack();
});

test('a terminal on a project has its setup and services, and is a real one', async () => {
  const api = await stack.newWorkspace();
  const command = ['node', '-e', "http.createServer((_, reply) => reply.end('served')).listen(8001)"];
  const services = { web: { image: DEFAULT_IMAGE, command, ready: 'curl --silent localhost:8001' } };
  await api.project(undefined, { setup: 'echo setting up; exit 7', services });
  const channel = await api.post('/channels', {
    name: 'alerts',
    kind: 'slack',
    events: ['run_finished'],
    credentials: { url: api.url },
  });

  using shell = startShell(api, ['shop'], { terminal: true });
  await shell.shown(/setting up[^]*code 7[^]*The shell is ready[^]*\$ /);
  shell.type('echo "$(curl -s localhost:8001) $(stty size) $(id -u) $PWD"\r');
  await shell.shown(/served 30 100 1000 \/work\/repo/);

  shell.type(`(trap 'echo "now $(stty size)"' WINCH; echo "sleep"ing; while :; do sleep 0.1; done)\r`);
  await shell.shown(/sleeping/);
  await shell.resize(40, 120);
  await shell.shown(/now 40 120/);
  shell.type('\x03');
  await shell.shown(/\^C[^]*\$ /);
  shell.type('read -rsn1 -p "key"? key; echo "got $key"\r');
  await shell.shown(/key\?/);
  shell.type('k');
  await shell.shown(/got k/);
  shell.type('exit 42\r');

  expect((await shell.ended).code).toBe(42);
  const run = await shell.run();
  expect(await run.read()).toMatchObject({ kind: 'shell', status: 'succeeded', exitCode: 42, taskId: null });
  expect((await run.texts('output')).join()).not.toContain('got k');
  await until(
    'the sandbox to be removed',
    async () => (await stack.resources(`runtree.run=${run.id}`)).length === 0,
  );
  expect((await api.get(`/channels/${channel.id}/notifications`)).items).toEqual([]);
  expect((await api.get('/usage')).total.runs).toBe(0);
  expect((await api.get(`/audit?subjectId=${run.id}`)).items.map(({ action }) => action)).toEqual([
    'Attach to a shell',
    'Open a shell on a project',
  ]);
});

test("a piped shell has a run's commit and variables, and its edits can be applied", async () => {
  const api = await stack.newWorkspace();
  const repo = makeRepo();
  await api.post('/secrets', { name: 'DB_PASSWORD', value: 'made-up-value' });
  const node = sh('echo agent > a.txt', 'env: { DB: { secret: DB_PASSWORD } }, next: ask');
  const workflow = await startWorkflow(
    api,
    `\n  work: ${node}\n  ask: { kind: human, next: done }\n  done: { kind: end }`,
    {
      project: await api.project(repo.path),
    },
  );
  const work = await workflow.at('work', 'succeeded');
  const bytes = randomBytes(2 ** 21);

  using shell = startShell(api, [work.id.slice(0, 8)]);
  const { code, stdout, stderr } = await shell.finish(
    Buffer.concat([
      Buffer.from(
        'echo "is $(cat a.txt) $DB $HTTPS_PROXY $RUNTREE_RUN_ID" >&2; echo mine > b.txt; exec tee /dev/null\n',
      ),
      bytes,
    ]),
  );

  const run = await shell.run();
  expect(stderr).toContain(`is agent made-up-value http://127.0.0.1:7419 ${run.id}\n`);
  expect(stderr).toContain(`runtree apply ${run.id.slice(0, 8)}`);
  expect({ code, output: hash('sha256', stdout) }).toEqual({ code: 0, output: hash('sha256', bytes) });
  expect(await run.read()).toMatchObject({ baseCommit: work.commit, changes: { files: 1 }, branch: null });

  const clone = repo.clone();
  await runtree(['apply', run.id], { env: cliEnv(api), cwd: clone.path });
  expect([clone.read('a.txt'), clone.read('b.txt')]).toEqual(['agent\n', 'mine\n']);
  for (const [action, body] of Object.entries({
    publish: {},
    replay: {},
    'follow-up': { prompt: 'true' },
    attach: {},
  })) {
    await expect(api.post(`/runs/${run.id}/${action}`, body)).rejects.toThrow(/409 .*shell/);
  }

  await workflow.at('ask');
  const onWorkflow = await api.post(`/runs/${workflow.id}/shells`);
  await api.handle(onWorkflow).cancel();
  expect(onWorkflow.baseCommit).toBe(work.commit);
  await workflow.decide('ask', 'approve');
  await workflow.finished();
  expect((await api.send('DELETE', `/runs/${workflow.id}`)).body.detail).toContain(
    `Run ${onWorkflow.id} builds on`,
  );

  await api.patch('/secrets/DB_PASSWORD', { allowInSandbox: false });
  await expect(api.post(`/runs/${work.id}/shells`)).rejects.toThrow(/403 .*DB_PASSWORD/);
});

test('forwarded ports carry connections side by side, and a killed CLI ends the shell', async () => {
  const api = await stack.newWorkspace();
  await api.project();
  using shell = await startEditing(api, ['shop', '--port', '0:3000']);
  const [, port] = await shell.shown(/Port 3000 of the sandbox is at http:\/\/127.0.0.1:(\d+)/);
  const open = () => connect(Number(port), '127.0.0.1');

  expect(await buffer(open())).toHaveLength(0);
  await shell.shown(/Nothing listens on port 3000/);

  // It echoes only once all four are connected.
  const server = `all = []; net.createServer({ allowHalfOpen: true }, (s) => all.push(s) === 4 && all.map((s) => s.pipe(s)))`;
  shell.type(`node -e "${server}.listen(3000, () => console.log('listening'))" &\n`);
  await shell.shown(/^listening/m);
  const sent = Array.from({ length: 4 }, () => randomBytes(2 ** 20));
  const echoed = await Promise.all(sent.map((bytes) => buffer(open().end(bytes))));
  expect(echoed.map((bytes) => hash('sha256', bytes))).toEqual(sent.map((bytes) => hash('sha256', bytes)));

  const endless = `net.createServer({ allowHalfOpen: true }, (s) => fs.createReadStream('/dev/zero').pipe(s.on('error', () => {}).on('close', () => console.log('released'))))`;
  shell.type(`kill $!; wait; node -e "${endless}.listen(3000, () => console.log('endless'))" &\n`);
  await shell.shown(/^endless/m);
  const abandoned = open();
  await once(abandoned, 'data');
  abandoned.destroy();
  await shell.shown(/^released/m);

  shell.child.kill('SIGKILL');
  const run = await shell.run();
  expect(await run.finished()).toMatchObject({ status: 'cancelled', changes: { files: 1 } });
});

test("a shell is its opener's alone, until they lose the role", async () => {
  const admin = await stack.newWorkspace();
  await admin.project();
  const mel = await join(admin, 'mel');
  using shell = await startEditing(mel, ['shop']);
  const run = await shell.run();

  for (const action of ['attach', 'input']) {
    await expect(admin.post(`/runs/${run.id}/${action}`, {})).rejects.toThrow(
      '403 Only the person who opened',
    );
  }
  await admin.patch(`/members/${mel.id}`, { role: 'viewer' });

  const { code, stderr } = await shell.ended;
  expect(code).toBe(3);
  expect(stderr).toMatch(/The terminal was lost[^]*cancelled: 1 file changed/);
});

test('an idle shell ends, and keeps its edits', async () => {
  const api = await stack.newWorkspace();
  await api.project();
  using shell = await startEditing(api, ['shop', '--idle-timeout', '4s']);

  const { code, stderr } = await shell.ended;
  expect(code).toBe(3);
  expect(stderr).toMatch(/idle for 4 s[^]*cancelled: 1 file changed/);
});

test('what cannot work is refused before a run is made', async () => {
  const api = await stack.newWorkspace();
  await api.project();
  await using taken = createServer().listen(0, '127.0.0.1');
  await once(taken, 'listening');
  const refusal = async (...args) => (await runtree(['shell', ...args], { env: cliEnv(api) })).stderr;

  expect(await refusal('shop', '--port', String(taken.address().port))).toContain('is in use');
  expect(await refusal('shopp')).toContain('No project matches "shopp"');
  expect((await api.get('/runs')).items).toEqual([]);
});
