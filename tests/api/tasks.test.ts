import { randomBytes, hash } from 'node:crypto';
import { sharedStack } from '../support/stack';

let stack, api;
beforeAll(async () => (stack = await sharedStack()));
beforeEach(async () => (api = await stack.newWorkspace()));

const titles = async (path) => (await api.get(path)).items.map(({ title }) => title);

test('an edit changes only the fields that it names, and never the project', async () => {
  const task = await api.task('true', { notes: 'Notes', issue: { number: 12 }, limits: { cpus: 1 } });

  expect(await api.patch(`/tasks/${task.id}`, { title: 'New', projectId: task.projectId })).toEqual({
    ...task,
    title: 'New',
  });
  expect(await api.patch(`/tasks/${task.id}`, { notes: null, issue: null })).toMatchObject({
    notes: null,
    issue: null,
  });
  await expect(api.patch(`/tasks/${task.id}`, { projectId: (await api.project()).id })).rejects.toThrow(
    '400 projectId',
  );
});

test('subtasks stay in their project and never form a cycle, even when moved at once', async () => {
  const project = await api.project();
  const top = await api.task('true', { project });
  const middle = await api.task('true', { project, title: 'Middle', parentTaskId: top.id });
  const bottom = await api.task('true', { project, parentTaskId: middle.id });
  const move = (task, parent) => api.send('PATCH', `/tasks/${task.id}`, { parentTaskId: parent.id });

  expect(await titles(`/tasks?parentTaskId=${top.id}`)).toEqual(['Middle']);
  expect((await move(top, bottom)).body.detail).toContain('would make a cycle');
  await expect(api.task('true', { parentTaskId: top.id })).rejects.toThrow('not a task of the same project');

  for (let round = 0; round < 5; round++) {
    const [left, right] = [await api.task('true', { project }), await api.task('true', { project })];
    const answers = await Promise.all([move(left, right), move(right, left)]);
    expect(answers.map(({ status }) => status).sort()).toEqual([200, 400]);
  }
});

test('attachments are readable, read-only and out of the commit', async () => {
  const content = randomBytes(100_000);
  const name = `it's "é" $(x) ${'long'.repeat(30)}.png`;
  const attachment = await api.post(`/attachments?name=${encodeURIComponent(name)}`, content);
  const script = 'cd "$RUNTREE_ATTACHMENTS"; sha256sum *; rm -f * 2>/dev/null || echo read-only';

  const run = await api.start(script, { attachmentIds: [attachment.id] });

  expect(await run.output()).toEqual([`${hash('sha256', content)}  ${name}`, 'read-only']);
  expect((await run.read()).outcome).toBe('unchanged');
  expect((await api.get(`/attachments/${attachment.id}/content`)).equals(content)).toBe(true);
});

test('attachments are limited in size, and their names must differ', async () => {
  const upload = (size) => api.post('/attachments?name=log.txt', Buffer.alloc(size));

  await expect(upload(10 * 1024 * 1024 + 1)).rejects.toThrow('413 body: must be at most 10 MB');
  const attachmentIds = [(await upload(10 * 1024 * 1024)).id, (await upload(0)).id];
  await expect(api.task('true', { attachmentIds })).rejects.toThrow('two attachments are named log.txt');
});

test('a snapshot must be a pack that holds its commit', async () => {
  const path = `/projects/${(await api.project()).id}/snapshots?commit=${'a'.repeat(40)}`;
  const header = Buffer.from('PACK\0\0\0\x02\0\0\0\0', 'latin1');

  await expect(api.post(path, Buffer.from('junk'))).rejects.toThrow('400 body: must be a git pack');
  await expect(api.post(path, Buffer.concat([header, hash('sha1', header, 'buffer')]))).rejects.toThrow(
    '400 commit',
  );
});

test('runs filter by project, task, status, kind, trigger, parent and time, and titles are searched as text', async () => {
  const finish = async (script, title) => (await api.start(script, { title })).finished();
  const first = await finish('true', 'Réduire 100% of_it');
  const second = await finish('false', 'Other 100 of it');
  const both = [second.title, first.title];

  const expected = {
    [`projectId=${first.projectId}`]: [first.title],
    [`taskId=${second.taskId}`]: [second.title],
    'status=failed': [second.title],
    'status=failed,succeeded': both,
    'status=failed&status=succeeded': both,
    'kind=agent&triggerKind=manual&parentRunId=none': both,
    'kind=gate': [],
    'triggerKind=schedule': [],
    [`parentRunId=${first.id}`]: [],
    [`createdAfter=${second.createdAt}`]: [second.title],
    [`createdBefore=${second.createdAt}`]: [first.title],
    'createdBefore=2001-01-01': [],
    'search=R%C3%89DUIRE': [first.title],
    'search=100%25': [first.title],
    'search=of_it': [first.title],
    'search=%5C': [],
    [`idPrefix=${first.id.slice(0, 11)}`]: [first.title],
  };
  for (const [query, found] of Object.entries(expected)) {
    expect([query, await titles(`/runs?${query}`)]).toEqual([query, found]);
  }
  expect(await titles('/tasks?status=failed&search=other')).toEqual([second.title]);
});

test.each([
  ['tasks', 'taskId'],
  ['projects', 'projectId'],
])('archiving %s hides them and stops new runs, and keeps their history', async (things, idField) => {
  const run = await api.start('echo kept');
  const path = `/${things}/${(await run.finished())[idField]}`;

  await api.post(`${path}/archive`);

  expect((await api.get(`/${things}`)).items).toEqual([]);
  expect(await titles('/tasks')).toEqual([]);
  expect((await api.get(`/${things}?archived=true`)).items).toHaveLength(1);
  expect((await api.get(`/tasks/${run.taskId}/runs`)).items).toHaveLength(1);
  expect(await run.output()).toEqual(['kept']);
  await expect(api.post(`/tasks/${run.taskId}/runs`)).rejects.toThrow(/409 .* is archived/);

  await api.post(`${path}/unarchive`);
  expect(await (await api.startAt(`/tasks/${run.taskId}/runs`)).output()).toEqual(['kept']);
});
