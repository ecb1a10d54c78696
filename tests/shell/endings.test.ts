// The endings that take long, or break the stack.
import { newToken } from '../support/people';
import { Stack } from '../support/stack';
import { startEditing, startShell } from './support';

let stack, api, project;
beforeAll(async () => {
  stack = await new Stack().up();
  api = stack.admin;
  project = await api.project();
});
afterAll(() => stack.destroy());

const WITH_EDITS = { status: 'cancelled', changes: { files: 1 } };

test('a shell ends at its time limit, with its token, and when nobody attaches', async () => {
  const unattended = await api.startAt(`/projects/${project.id}/shells`);
  const token = await newToken(api);
  using revoked = await startEditing(token, ['shop']);
  const { id } = await revoked.run();
  await api.send('DELETE', `/tokens/${token.id}`);
  expect((await revoked.ended).stderr).toContain(`Any edits are kept: runtree diff ${id.slice(0, 8)}`);
  expect(await api.handle({ id }).finished()).toMatchObject(WITH_EDITS);

  using timed = await startEditing(api, ['shop', '--timeout', '15s']);
  expect((await timed.ended).stderr).toContain('The shell reached its time limit');
  expect(await (await timed.run()).read()).toMatchObject(WITH_EDITS);
  expect(await unattended.finished()).toMatchObject({ status: 'cancelled' });
});

test('Ctrl-C during the setup ends the shell', async () => {
  await api.project(undefined, { name: 'slow', setup: 'echo setting up; sleep 600' });
  using shell = startShell(api, ['slow']);
  await shell.shown(/^setting up/m);
  shell.child.kill('SIGINT');

  expect((await shell.ended).code).toBe(130);
  expect(await (await shell.run()).finished()).toMatchObject({ status: 'cancelled' });
});

test.each(['api', 'worker'])('after the %s has crashed, a new shell goes on from the edits', async (name) => {
  using shell = await startEditing(api, ['shop']);
  const run = await shell.run();
  await stack.crash(name);

  expect((await shell.ended).stderr).toMatch(/The terminal was lost[^]*cancelled: 1 file changed/);
  using next = startShell(api, [run.id]);
  expect((await next.finish('cat edited.txt')).stdout.toString()).toBe('edit\n');
});
