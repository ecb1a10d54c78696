import { makeRepo } from '../support/repo';
import { sharedStack } from '../support/stack';

let stack, api;
beforeAll(async () => {
  stack = await sharedStack();
  api = await stack.newWorkspace();
});

async function start(script, repo, settings = {}) {
  return api.start(script, { project: await api.project(repo.path), limits: { bundleMb: 1 }, ...settings });
}

test('oversized work keeps what fits, names the rest, is not published, and can be followed up', async () => {
  const repo = makeRepo({ 'a.js': 'a\n', link: 'a file\n' });
  const first = await start(
    `echo good >> a.js; ln -sf a.js link; head -c 1500000 <(yes) > debug.log; git add -A; git commit -qm All
     head -c 2000000 /dev/urandom > 'core é.bin'; truncate -s 3G disk.img; echo new > z.js`,
    repo,
    { gitWorkflow: 'branch' },
  );
  const run = await first.finished();

  expect(run).toMatchObject({ status: 'failed', branch: null, changes: { files: 3 } });
  expect(run.failure).toEqual({
    code: 'work_too_large',
    message: expect.stringMatching(
      /1 MB.*except for disk\.img, core é\.bin, debug\.log\. Follow.*its bundle limit/,
    ),
    nextSteps: [{ action: 'edit', of: 'task', id: run.taskId, field: 'limits.bundleMb' }],
  });
  expect(repo.patched(await first.diff()).read('a.js')).toBe('a\ngood\n');
  expect((await api.send('POST', `/runs/${run.id}/publish`)).status).toBe(409);
  expect(repo.git('branch')).toBe('* main');

  const next = await api.startAt(`/runs/${run.id}/follow-up`, { prompt: 'ls; echo more >> a.js' });
  expect(await next.output()).toEqual(['a.js', 'link', 'z.js']);
  expect(repo.git('show', `${(await next.finished()).branch}:a.js`)).toBe('a\ngood\nmore');
});

test('commits that are oversized only by a file that has gone again are kept as one', async () => {
  const repo = makeRepo();
  const run = await start(
    'head -c 2000000 /dev/urandom > core; git add core; git commit -qm Oops; git rm -q core; echo b > a.txt',
    repo,
  );

  expect(await run.finished()).toMatchObject({ outcome: 'succeeded', changes: { files: 1 } });
  expect(await run.texts('notice')).toEqual([expect.stringContaining('kept as one')]);
});

test('a text file of 48 MB is saved whole beside 20 secrets', async () => {
  const own = await stack.newWorkspace();
  const secrets = Array.from({ length: 20 }, () => crypto.randomUUID());
  for (const [index, value] of secrets.entries()) await own.post('/secrets', { name: `KEY_${index}`, value });
  const run = await own.start(`{ seq -f 'line %010.0f' 3000000; echo ${secrets[7]}; } > big.txt`);

  expect(await run.finished()).toMatchObject({ status: 'succeeded', changes: { additions: 3_000_001 } });
  const patch = await run.diff();
  expect(patch.length - patch.indexOf('+line 0000000001')).toBe(3_000_000 * 17 + 18);
  expect(patch.subarray(-35).toString()).toBe('+line 0003000000\n+[redacted:KEY_7]\n');
});
