import { randomBytes } from 'node:crypto';
import { renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { briefing } from '../../activities/agents/briefing';
import { makeRepo } from '../support/repo';
import { sharedStack } from '../support/stack';
import { sh, startWorkflow } from '../support/workflow';

const SECRET = randomBytes(12).toString('hex');
const numbered = (count) => Array.from({ length: count }, (_, index) => `line ${index + 1}\n`).join('');
const changedLines = (patch) => String(patch).match(/^(diff --git a\/\S+|[+-](?![+-]{2} ).*)/gm);

let stack, api;
beforeAll(async () => {
  stack = await sharedStack();
  api = await stack.newWorkspace();
  await api.post('/secrets', { name: 'DEPLOY', value: SECRET });
});

describe('an approval', () => {
  let run, first;
  beforeAll(async () => {
    const repo = makeRepo({ 'a.txt': numbered(30), 'dos.txt': '\uFEFFone\r\ntwo\r\n', 'same.txt': 'same\n' });
    const script = String.raw`
      if [ -e key.txt ]; then sed -i 's/^third$/THIRD/' a.txt; echo 'key = none' > key.txt; exit; fi
      sed -i 's/^line 3$/third/' a.txt
      printf 'three' >> dos.txt
      printf '\0\1' > 'a logo.png'
      head -c 11M /dev/zero > large.bin
      echo 'key = ${SECRET}' > key.txt`;
    const nodes = `
      edit: ${sh(script, 'maxVisits: 2, next: review')}
      review: { kind: human, next: { approve: done, rework: edit } }
      done: { kind: end }`;
    run = await startWorkflow(api, nodes, { project: await api.project(repo.path) });
    first = await run.at('review');
  });

  const rework = (comments) => api.send('POST', `/runs/${first.id}/decision`, { choice: 'rework', comments });
  const file = (query) => api.send('GET', `/runs/${first.id}/file?${new URLSearchParams(query)}`);

  test('serves both sides of a changed file, without its secrets', async () => {
    expect(String((await file({ path: 'a.txt', side: 'old' })).body)).toBe(numbered(30));
    expect(String((await file({ path: 'a.txt' })).body)).toContain('line 2\nthird\nline 4\n');
    expect(String((await file({ path: 'key.txt' })).body)).toBe('key = [redacted:DEPLOY]\n');
    expect((await file({ path: 'a logo.png' })).body).toEqual(Buffer.from([0, 1]));
  });

  test.each([
    [{ path: 'same.txt' }, 404, 'has no file same.txt'],
    [{ path: '../a.txt' }, 404, 'has no file ../a.txt'],
    [{ path: 'key.txt', side: 'old' }, 404, 'The old side'],
    [{ path: 'large.bin' }, 413, 'larger than 10 MB'],
    [{ path: 'a.txt', since: 'HEAD' }, 400, 'must be "origin", or the id of a run'],
  ])('does not serve the file %j', async (query, status, detail) => {
    expect((await file(query)).body).toMatchObject({ status, detail: expect.stringContaining(detail) });
  });

  test.each([
    [{ path: 'b.txt' }, "comments.1.path: b.txt is not among the run's files"],
    [{ path: 'key.txt', side: 'old' }, "key.txt is not among the run's files before the change"],
    [{ path: 'a logo.png' }, 'comments.1.path: a logo.png is a binary file'],
    [{ line: 31 }, 'comments.1.line: a.txt has only 30 lines'],
    [{ line: 30, endLine: 31 }, 'comments.1.endLine: a.txt has only 30 lines'],
    [{ line: 3, endLine: 2 }, 'comments.1.endLine: must not be before `line`'],
    [{ line: 0 }, 'comments.1.line'],
    [{ body: ' \n' }, 'comments.1.body: must not be empty'],
    [{ quote: 'made up' }, 'comments.1.quote: is not a known field'],
  ])('refuses a comment with %j, and goes on waiting', async (wrong, detail) => {
    const sound = { path: 'a.txt', line: 1, body: 'Why?' };
    const { body } = await rework([sound, { ...sound, ...wrong }]);
    expect(body).toMatchObject({ status: 400, detail: expect.stringContaining(detail) });
    expect((await api.get(`/runs/${first.id}`)).status).toBe('waiting');
  });

  test('refuses more comments, or more text, than a review may have', async () => {
    const many = (count, body) => Array(count).fill({ path: 'a.txt', line: 1, body });
    expect((await rework(many(101, 'x'))).body.detail).toBe('comments: must be at most 100 comments');
    expect((await rework(many(2, 'x'.repeat(33_000)))).body).toMatchObject({
      status: 413,
      detail: 'comments: must be at most 64 KB of text together',
    });
  });

  test('gives the agent each comment with its lines, and then shows only what it changed', async () => {
    await rework([
      { path: 'a.txt', line: 2, endLine: 3, body: 'Shout it.' },
      { path: 'a.txt', line: 3, side: 'old', body: 'This was fine.' },
      { path: 'dos.txt', line: 1, endLine: 3, body: 'End the line.' },
      { path: 'same.txt', line: 1, body: 'This too.' },
      { path: 'key.txt', line: 1, body: `Not ${SECRET}.` },
    ]);
    const second = await run.at('review');
    const edit = await run.node('edit');

    const { output } = await api.get(`/runs/${first.id}`);
    expect(output.comments.map(({ quote }) => quote)).toEqual([
      'line 2\nthird',
      'line 3',
      'one\ntwo\nthree',
      'same',
      'key = [redacted:DEPLOY]',
    ]);
    expect(output.comments.at(-1).body).toBe('Not [redacted:DEPLOY].');
    const told = briefing({ ...edit, verify: {}, earlier: [], attachments: [], candidates: [] });
    expect(told).toContain(
      'Review comment 1 of 5, on "a.txt", lines 2 to 3:\n```\nline 2\nthird\n```\nShout it.',
    );
    expect(told).toContain('on "a.txt", line 3 before the change:\n```\nline 3\n```\nThis was fine.');

    const patch = await api.get(`/runs/${second.id}/diff?since=${first.id}`);
    expect(changedLines(patch)).toEqual([
      ...['diff --git a/a.txt', '-third', '+THIRD'],
      ...['diff --git a/key.txt', '-key = [redacted:DEPLOY]', '+key = none'],
    ]);
    expect(changedLines(await api.get(`/runs/${edit.id}/diff`))).toEqual(changedLines(patch));
    const env = { RUNTREE_TOKEN: api.token };
    const printed = await stack.cli(['diff', second.id, '--since', first.id.slice(0, 8)], { env });
    expect(printed.stdout).toBe(String(patch));
    const old = await api.get(`/runs/${second.id}/file?path=a.txt&side=old&since=${first.id}`);
    expect(String(old)).toContain('line 2\nthird\n');
    await run.cancel();
  });
});

describe('the diff since another run', () => {
  let repo, project, earlier;
  const work = async (script, settings = {}) =>
    (await api.start(script, { project, ...settings })).finished();
  const since = (run, other = earlier) => api.send('GET', `/runs/${run.id}/diff?since=${other.id}`);

  beforeAll(async () => {
    repo = makeRepo({ 'a.txt': numbered(30) });
    project = await api.project(repo.path);
    earlier = await work("sed -i 's/^line 20$/mine/' a.txt; echo kept > kept.txt; echo gone > gone.txt", {
      gitWorkflow: 'branch',
    });
    repo.commit({ 'a.txt': `base\n${numbered(30)}`, 'base.txt': 'base\n' });
  });

  test('leaves out what came with a newer base', async () => {
    const again = await work("sed -i 's/^line 20$/better/' a.txt; echo kept > kept.txt");
    expect(changedLines((await since(again)).body)).toEqual([
      ...['diff --git a/a.txt', '-mine', '+better'],
      ...['diff --git a/gone.txt', '-gone'],
    ]);
    expect(String((await since(again, again)).body)).toBe('');
  });

  test("leaves out a merge of the base, in work that began at the earlier run's branch", async () => {
    const merged = await work('git merge -q main; echo more >> kept.txt', { ref: earlier.commit });
    expect(changedLines((await since(merged)).body)).toEqual(['diff --git a/kept.txt', '+more']);
  });

  test('shows how a clash with the newer base was settled', async () => {
    repo.commit({ 'a.txt': numbered(30).replace('line 20', 'theirs') });
    const again = await work("sed -i 's/^theirs$/both/' a.txt; echo kept > kept.txt; echo gone > gone.txt");
    expect(String((await since(again)).body)).toMatch(
      /\n-<{7} \w+\n-theirs\n-={7}\n-mine\n->{7} \w+\n\+both\n/,
    );
  });

  test('is made by an API that has no mirror yet, and refused while the remote is gone', async () => {
    const again = await work('echo kept > kept.txt', { ref: earlier.originCommit });
    rmSync(join(stack.home, 'mirrors', project.id), { recursive: true });
    renameSync(repo.path, `${repo.path}.away`);
    const refused = await since(again);
    renameSync(`${repo.path}.away`, repo.path);

    expect(refused.body).toMatchObject({ status: 409, detail: expect.stringContaining(repo.path) });
    expect(changedLines((await since(again)).body)).toEqual([
      ...['diff --git a/a.txt', '-mine', '+line 20'],
      ...['diff --git a/gone.txt', '-gone'],
    ]);
  });

  test('leaves out what differs between two uploads', async () => {
    const checkout = repo.clone();
    const upload = async (uncommitted, script) => {
      checkout.write({ 'draft.txt': uncommitted });
      const args = ['run', '--agent=command', script];
      await stack.cli(args, { cwd: checkout.path, env: { RUNTREE_TOKEN: api.token } });
      return api.handle((await api.get('/runs?limit=1')).items[0]).finished();
    };
    const first = await upload('one\n', 'echo a > new.txt');
    const second = await upload('two\n', 'echo b > new.txt');

    expect(second.originCommit).not.toBe(first.originCommit);
    expect(changedLines((await since(second, first)).body)).toEqual(['diff --git a/new.txt', '-a', '+b']);
  });

  test('is refused for a run of another project or workspace', async () => {
    const idle = async (owner) =>
      (await startWorkflow(owner, "\n  idle: { kind: gate, if: 'true' }")).finished();
    expect((await since(earlier, await idle(api))).body.detail).toBe(
      'since: must be a run of the same project',
    );
    expect((await since(earlier, await idle(await stack.newWorkspace()))).status).toBe(404);
  });
});
