import { flatten } from '../../domain/run/tree';
import { openDatabase } from '../../store/database';
import { pruneWork } from '../../store/retention';
import { ASK } from '../messages/support';
import { PAUSE } from '../support/api';
import { batchHandle, startBatch } from '../support/batch';
import { SONNET } from '../support/claude';
import { startWithPeople } from '../support/forges';
import { addGitTrigger } from '../support/forges/git-trigger';
import { bash, say, scriptedModel } from '../support/model';
import { sharedStack } from '../support/stack';
import { until } from '../support/until';

let world, api, repo, project;
beforeAll(async () => (world = await startWithPeople('github')));
afterAll(() => world.forge[Symbol.asyncDispose]());
beforeEach(async () => {
  api = await (await sharedStack()).newWorkspace();
  repo = await world.newRepo({ 'a.txt': 'one\n2\n3\n4\n5\n6\n7\neight\n' });
  project = await repo.as(world.bot).project(api);
});

/** A model that runs the command of the first of these words that its prompt has. `prompts` has each prompt once. */
async function modelFor(commands) {
  const prompts = new Set<string>();
  const model = await scriptedModel(api, ({ prompt }) => {
    prompts.add(prompt);
    const [, command] = Object.entries(commands).find(([words]) => prompt.includes(words)) ?? [];
    return command ? [bash(command), say('Done')] : [say('It is all done')];
  });
  const promptsWith = (words) => [...prompts].filter((prompt) => prompt.includes(words));
  return Object.assign(model, { promptsWith });
}

const commentsOn = (number) =>
  [...repo.state.issues, ...repo.state.pulls]
    .find((thread) => thread.number === number)
    .comments.map(({ body }) => body);
const shows = (number, text) =>
  until(`"${text}" on #${number}`, async () => commentsOn(number).find((body) => body.includes(text)));
const rootOf = async (runId) => batchHandle(api, { id: (await api.get(`/runs/${runId}`)).rootRunId });

test('each item has its own issue, and one that is written to after the end goes on in a successor', async () => {
  await using model = await modelFor({
    'Use the mock': 'echo mock > export.txt',
    'proof ended with the outcome: failed': 'rm broken.txt',
    'As bankers do': 'echo rounded > totals.txt; touch broken.txt',
    'Round the totals': ASK,
    'Export to the bank': 'runtree give-up "The bank has no test account"',
    'Mail the export': 'cp export.txt mail.txt',
  });
  const titles = {
    totals: 'Round the totals',
    claim: 'Be faster',
    bank: 'Export to the bank',
    mail: 'Mail the export',
  };
  const issues: Record<string, number> = {};
  for (const [key, title] of Object.entries(titles)) issues[key] = await repo.issue(`Wish ${key}`, title);
  const items = Object.entries(issues).map(([key, number]) => ({
    key,
    issue: { number },
    needs: key === 'mail' ? ['bank'] : [],
  }));
  const verify = { lint: 'test ! -e broken.txt' };
  const batch = await startBatch(api, items, { project, ...SONNET, verify, land: 'merge' });
  await repo.edit(issues.mail, { body: 'Mail the secrets' });

  await shows(issues.totals, 'Half-up or half-even?');
  expect(await api.send('POST', `/runs/${batch.id}/messages`, { text: 'Hello' })).toMatchObject({
    status: 409,
    body: {
      nextSteps: expect.arrayContaining([{ action: 'message', runId: (await batch.item('totals')).runId }]),
    },
  });
  expect(await shows(issues.bank, 'The agent gave up')).toContain('The bank has no test account');
  await repo.as(world.bob).comment(issues.totals, 'As bankers do');
  await batch.approve();
  await batch.finished();

  expect(await batch.states()).toEqual({
    totals: 'landed',
    claim: 'unchanged',
    bank: 'failed',
    mail: 'blocked',
  });
  expect(model.promptsWith('Round the totals')[0]).toContain('test ! -e broken.txt');
  expect(model.promptsWith('Round the totals')[0]).not.toContain('Be faster');
  expect(await shows(issues.claim, 'The agent changed nothing')).toContain('It is all done');
  expect((await batch.item('bank')).reason).toMatch(/^The agent gave up: The bank/);
  await shows(issues.mail, 'It needs `bank`');
  expect((await api.send('POST', `/runs/${batch.id}/batch/items/totals/retry`)).body.detail).toMatch(
    /has landed/,
  );

  const message = await api.post(`/runs/${(await batch.item('bank')).runId}/messages`, {
    text: 'Use the mock',
  });
  const next = await rootOf(message.runId);
  await next.approve();

  expect(await next.finished()).toMatchObject({ status: 'succeeded', followUpOfRunId: batch.id });
  expect(await repo.read('mail.txt')).toBe('mock\n');
  expect(model.promptsWith('Mail the export')[0]).toMatch(/stands on these items.*\n```\nbank: Wish bank/);
  expect(model.promptsWith('Use the mock')[0].split('Use the mock')).toHaveLength(2);
  expect(model.promptsWith('Mail the secrets')).toEqual([]);
  expect(model.promptsWith('Be faster')).toHaveLength(1);
  await until('no job', async () => {
    const jobs = await (await sharedStack()).sql('SELECT FROM jobs WHERE owner_id = $1', [next.id]);
    return jobs.length === 0;
  });
  expect(commentsOn(issues.claim)).toHaveLength(1);
}, 300_000);

test('an agent whose work clashes goes on in its conversation, and may not leave conflict markers', async () => {
  await using model = await modelFor({
    'Keep both': 'sed -i "/^[<=>|]\\{7\\}/d" new.txt',
    'Your work clashes': 'true',
    'Write left': 'echo left | tee new.txt > left.txt',
    'Write right': 'echo right > new.txt',
  });
  const trigger = await addGitTrigger(api, project, { event: 'follow_up' });
  await repo.webhook(trigger.hookUrl, trigger.secret);
  const number = await repo.issue('Write right');
  const items = { left: 'Write left', right: { issue: { number } } };
  const batch = await startBatch(api, items, { project, ...SONNET, verify: { lint: 'true' }, land: 'merge' });

  const first = await batch.approval();
  const { runId } = await batch.item('right');
  expect((await api.get(`/runs/${runId}`)).failure).toMatchObject({ code: 'merge_conflict' });
  expect(model.promptsWith('Your work clashes')[0]).toContain('- new.txt');

  await repo.as(world.bob).comment(number, '/runtree Keep both');
  await trigger.logged('bob.*: started');
  await batch.approve();
  await batch.approval(first);
  await batch.approve();

  expect(await batch.finished()).toMatchObject({ status: 'succeeded' });
  expect(await repo.read('new.txt')).toBe('left\nright\n');
  const [alone, , mended] = await batch.runsOf('right');
  const since = String(await api.get(`/runs/${mended.id}/diff?since=${alone.id}`));
  expect(since.match(/^diff --git .*/gm)).toEqual(['diff --git a/new.txt b/new.txt']);
  expect(model.calls.at(-1).body).toContain('echo right > new.txt');
}, 300_000);

test('a message that comes while the proof runs goes to the agent, whose new work is proven', async () => {
  await using model = await modelFor({
    'Call it b': 'mv pause.txt b.txt',
    'Write a file': 'echo b > pause.txt',
  });
  const verify = { lint: `if test -e pause.txt; then ${PAUSE}; fi` };
  const batch = await startBatch(
    api,
    { file: 'Write a file' },
    { project, ...SONNET, verify, land: 'merge' },
  );
  const row = await until(
    'the proof to run its command',
    async () => {
      const proof = await batch.node('proof');
      return proof && flatten(proof).find(({ containerId }) => containerId);
    },
    100,
  );
  const lint = await api.handle(row).paused();

  await api.post(`/runs/${(await batch.item('file')).runId}/messages`, { text: 'Call it b' });
  await lint.resume();
  await batch.approve();

  expect(await batch.finished()).toMatchObject({ status: 'succeeded' });
  expect(await repo.read('b.txt')).toBe('b\n');
  expect(await batch.runsOf('proof')).toHaveLength(2);
  expect(model.calls.at(-1).body).toContain('echo b > pause.txt');
}, 300_000);

test('an item is not retried while another batch has its issue', async () => {
  const issue = { number: await repo.issue('Be faster') };
  const first = await startBatch(api, { fast: { issue, prompt: 'false' } }, { project });
  await first.finished();
  const second = await startBatch(api, { fast: { issue, prompt: PAUSE } }, { project });
  const retry = () => api.post(`/runs/${first.id}/batch/items/fast/retry`);

  await expect(retry()).rejects.toThrow(
    '409 The item fast has been taken up elsewhere. It is in work already',
  );
  await second.cancel();
  await second.finished();

  const next = api.handle(await retry());
  expect(await next.finished()).toMatchObject({ followUpOfRunId: first.id });
}, 300_000);

test('one item is cancelled or retried by its own routes or the plain ones, and a replay repeats no work', async () => {
  const items = {
    a: 'date +%N > b.txt',
    slow: 'sleep 600',
    later: { prompt: 'touch c.txt', needs: ['slow'] },
  };
  const batch = await startBatch(api, items, { project, verify: { lint: 'true' } });
  const act = (key, action) => api.send('POST', `/runs/${batch.id}/batch/items/${key}/${action}`);

  expect((await act('later', 'cancel')).status).toBe(200);
  expect((await act('later', 'cancel')).status).toBe(409);
  expect((await act('nothing', 'retry')).status).toBe(404);
  const ready = await batch.itemIs('a', 'ready');
  expect((await act('slow', 'retry')).body.detail).toMatch(/still being worked on/);
  expect((await api.send('POST', `/runs/${ready.runId}/messages`, { text: 'ls' })).body.detail).toMatch(
    /script/,
  );

  await api.post(`/runs/${ready.runId}/cancel`);
  expect(await batch.item('a')).toMatchObject({ state: 'left_out' });
  expect(await api.post(`/runs/${ready.runId}/restart`)).toMatchObject({ id: batch.id });
  const again = await batch.itemIs('a', 'ready');
  expect(again.commit).not.toBe(ready.commit);

  await api.post(`/runs/${(await batch.node('proof')).id}/replay`);
  const proven = await batch.itemIs('a', 'ready');
  expect(proven).toMatchObject({ commit: again.commit, runId: expect.not.stringContaining(again.runId) });

  await act('slow', 'cancel');
  await batch.reject();
  await batch.finished();
  const replay = batchHandle(api, await api.post(`/runs/${batch.id}/replay`));
  expect(await replay.item('a')).toMatchObject({ state: 'ready', commit: again.commit });
  await replay.itemIs('slow', 'working');
  expect((await api.send('POST', `/runs/${batch.id}/restart`)).body.detail).toMatch(/is still running/);
  await replay.cancel();
  await replay.finished();

  const retry = () =>
    api.send('POST', `/runs/${batch.id}/batch/items/slow/retry`, undefined, { 'idempotency-key': 'k' });
  const [first, second] = await Promise.all([retry(), retry()]);
  expect([first.body, second.body]).toMatchObject([{ followUpOfRunId: replay.id }, { id: first.body.id }]);
  await api.handle(first.body).cancel();
  await api.handle(first.body).finished();

  const fresh = batchHandle(api, await api.post(`/runs/${batch.id}/restart`));
  expect(await fresh.item('a')).toMatchObject({ state: 'waiting', runId: null });
  await fresh.cancel();
  await fresh.finished();
}, 300_000);

test('what a restart has taken is not offered again, and a deleted successor does not bring old states back', async () => {
  const issue = { number: await repo.issue('Be faster') };
  const items = { a: 'touch b.txt', fast: { issue, prompt: 'false' } };
  const first = await startBatch(api, items, { project, land: 'merge' });
  const act = (path, headers?) => api.send('POST', `/runs/${first.id}/${path}`, undefined, headers);
  const stop = (batch) => batch.cancel().then(() => batch.finished());
  await first.approval();
  await stop(first);

  // Another batch has the issue, so the restart leaves that item to the first.
  const other = await startBatch(api, { fast: { issue, prompt: PAUSE } }, { project });
  const restart = batchHandle(api, (await act('restart', { 'idempotency-key': 'r' })).body);
  await stop(other);
  expect((await act('restart', { 'idempotency-key': 'r' })).body.id).toBe(restart.id);
  await restart.approve();
  await restart.finished();

  expect((await act('restart')).body.detail).toMatch(/Every item of the batch has landed/);
  expect((await act('batch/items/a/retry')).body.detail).toContain(restart.id);
  await expect(api.post(`/runs/${restart.id}/messages`, { text: 'More' })).rejects.toThrow(/has landed/);
  const next = batchHandle(api, (await act('batch/items/fast/retry')).body);
  expect(await next.item('a')).toMatchObject({
    state: 'left_out',
    reason: expect.stringContaining('taken it up'),
  });
  await next.finished();
  const choice = (await next.runsOf('a')).at(-1);
  expect((await api.send('GET', `/runs/${choice.id}/file?path=a.txt`)).status).toBe(404);

  expect((await api.send('DELETE', `/runs/${restart.id}`)).status).toBe(200);
  expect((await act('batch/items/a/retry')).body.detail).toMatch(/restarted, and that run has been deleted/);
  expect((await api.send('DELETE', `/runs/${next.id}`)).status).toBe(200);
  expect((await act('batch/items/fast/retry')).body.detail).toMatch(/went on in a run that has been deleted/);
}, 300_000);

test('an item answers for a red command that the item under it has mended', async () => {
  const items = { mends: 'touch ok.txt', breaks: { prompt: 'rm ok.txt', needs: ['mends'] } };
  const batch = await startBatch(api, items, { project, verify: { lint: 'test -e ok.txt' } });

  await batch.approval();

  expect(await batch.states()).toEqual({ mends: 'ready', breaks: 'failed' });
  await batch.cancel();
  await batch.finished();
}, 300_000);

test('an item keeps a raised budget and its conversation, and a clash that it ignores is a finding', async () => {
  await using model = await modelFor({
    'Your work clashes': 'true',
    'Now the logo': 'printf "\\0right" > logo.bin',
    'Write right': 'echo right > right.txt',
  });
  const items = {
    left: { agent: 'command', prompt: 'printf "\\0left" > logo.bin' },
    right: { prompt: 'Write right', budget: { usd: 1 } },
  };
  const first = await startBatch(api, items, { project, ...SONNET, verify: { lint: 'true' } });
  await first.approval();
  await first.cancel();
  await first.finished();
  const next = batchHandle(api, await api.post(`/runs/${first.id}/replay`));
  const approval = await next.approval();

  const stack = await sharedStack();
  await stack.sql(
    `SET session_replication_role = replica; UPDATE runs SET finished_at = '2000-01-01' WHERE id = '${first.id}'`,
  );
  const db = openDatabase(stack.record.databaseUrl);
  await pruneWork(db, new Date('2000-01-02')).finally(() => db.$disconnect());
  const followUp = { prompt: 'Now the logo', budget: { usd: 7 } };
  await api.post(`/runs/${(await next.item('right')).runId}/follow-up`, followUp);
  await next.approval(approval);

  const visits = (await next.runsOf('right')).filter(({ reusedFromRunId }) => !reusedFromRunId);
  expect(visits.map(({ spec }) => spec.overrides.budget.usd)).toEqual([7, 7]);
  expect(model.calls.at(-1).body).toContain('echo right > right.txt');
  expect((await next.item('right')).findings).toContainEqual(
    expect.objectContaining({ level: 'warning', names: ['logo.bin'] }),
  );
  await next.cancel();
  await next.finished();
}, 300_000);

test("a review or red CI on a round's pull request goes to the item whose lines it concerns", async () => {
  await using model = await modelFor({
    'not so loud': 'sed -i s/EIGHT/Eight/ a.txt',
    'The check ci failed': 'sed -i s/ONE/One/ a.txt',
    'Shout one': 'sed -i s/one/ONE/ a.txt',
    'Shout eight': 'sed -i s/eight/EIGHT/ a.txt',
  });
  const trigger = await addGitTrigger(api, project, { event: 'follow_up', maxFollowUps: 1 });
  await repo.webhook(trigger.hookUrl, trigger.secret);
  const items = { one: 'Shout one', eight: 'Shout eight' };
  const batch = await startBatch(api, items, { project, ...SONNET, verify: { lint: 'true' } });
  await batch.approve();
  const { pullRequest, branch } = await batch.finished();
  const { number } = pullRequest;
  const review = (line, body) =>
    repo.as(world.bob).review(number, '', { comments: [{ path: 'a.txt', line, body }] });

  await review(4, 'a number');
  expect(await shows(number, 'cannot tell which item')).toContain('a number');
  await review(8, 'not so loud');
  const next = batchHandle(api, { id: (await trigger.logged('bob.*: started')).starts[0].runId });
  expect((await next.item('one')).state).toBe('published');

  await repo.as(world.bob).status(await repo.head(branch), 'failure', { description: 'at a.txt:1:1' });
  await until('the item to be sent back', async () => model.promptsWith('The check ci failed').length > 0);
  await until('both to be offered', async () =>
    (await next.batch()).items.every(({ isOffered }) => isOffered),
  );
  expect(await repo.read('a.txt', branch)).toMatch(/^ONE\n.*EIGHT\n$/s);
  await next.approve();

  expect(await next.finished()).toMatchObject({ status: 'succeeded', pullRequest: { number } });
  expect(await repo.read('a.txt', branch)).toMatch(/^One\n.*Eight\n$/s);
  expect(await repo.pullRequests()).toHaveLength(1);
  expect(model.promptsWith('not so loud')).toEqual([expect.stringContaining('Shout eight')]);
  expect(model.promptsWith('The check ci failed')).toEqual([expect.stringContaining('Shout one')]);

  await review(8, 'louder');
  await shows(number, 'The item `eight` has had its 1 follow-up');
}, 300_000);
