import { readFileSync } from 'node:fs';
import { Client } from 'pg';
import { PACKAGE_ROOT } from '../../server/settings';
import { ASK as QUESTION, asked, modelReplying } from '../messages/support';
import { batchHandle, startBatch } from '../support/batch';
import { FORGES } from '../support/forges';
import { addGitTrigger } from '../support/forges/git-trigger';
import { bash, say, scriptedModel } from '../support/model';
import { join, newToken } from '../support/people';
import { makeRepo } from '../support/repo';
import { sharedStack } from '../support/stack';
import { addTrigger, saveWorkflow } from '../support/triggers';
import { until } from '../support/until';
import { sh, startWorkflow, workflowHandle } from '../support/workflow';

const BOTH = { requireProof: true, requireOtherApprover: true };
const VERIFY = { test: 'test ! -e broken' };
const SHIP = 'ship: { kind: end, gitWorkflow: branch }';
const ASK = '\n  ask: { kind: human, next: { approve: done, reject: done } }\n  done: { kind: end }';

let stack;
beforeAll(async () => (stack = await sharedStack()));

async function team(settings, files = undefined) {
  const admin = await stack.newWorkspace();
  const [ann, bob] = [await join(admin, 'ann'), await join(admin, 'bob')];
  const repo = makeRepo(files);
  const project = await admin.project(repo.path, { verify: VERIFY, ...settings });
  return {
    ...{ admin, ann, bob, repo, project },
    set: (changes) => admin.patch(`/projects/${project.id}`, changes),
    pushed: () => repo.git('for-each-ref', '--format=%(objectname)', 'refs/heads/runtree'),
  };
}

async function reviewOf(api, run) {
  const { failure, continuedInRunId: id } = await run.finished();
  expect([failure, id]).toEqual([null, expect.any(String)]);
  return workflowHandle(api, { id });
}

const choose = (api, { id }, choice) => api.send('POST', `/runs/${id}/decision`, { choice });
const publish = async (api, { id }) => workflowHandle(api, await api.post(`/runs/${id}/publish`, {}));
const refusal = (status, text) => ({ status, body: { detail: expect.stringContaining(text) } });

test('only an admin sets the policy, and the audit log keeps its values', async () => {
  const { admin, ann, project } = await team({});
  const edit = (api, ...flags) =>
    stack.cli(['projects', 'edit', project.name, ...flags], { env: { RUNTREE_TOKEN: api.token } });
  expect(project).toMatchObject({ requireProof: false, requireOtherApprover: false });

  await edit(admin, '--require-proof', '--require-other-approver');
  expect((await edit(ann, '--no-require-proof')).stderr).toContain('needs the role admin');
  await edit(admin, '--no-require-other-approver');

  expect(await ann.get(`/projects/${project.id}`)).toMatchObject({ ...BOTH, requireOtherApprover: false });
  expect((await admin.get('/audit')).items.slice(0, 2).map(({ details }) => details)).toEqual([
    { requireOtherApprover: 'false' },
    { requireOtherApprover: 'true', requireProof: 'true' },
  ]);
});

test("a task's work is proven and approved before it is pushed, and a colleague's restart launders nothing", async () => {
  const { admin, ann, bob, project, pushed } = await team(BOTH);
  const { name: lead } = await admin.get('/me');
  const first = await (await newToken(ann)).start('date +%N > b.txt', { project, gitWorkflow: 'branch' });
  const review = await reviewOf(ann, first);
  const approval = await review.at('approval');

  expect([approval.whoMayApprove, pushed()]).toEqual([[lead, 'bob'].sort(), '']);
  const task = () => ann.get(`/tasks/${first.taskId}`);
  expect(await task()).toMatchObject({ status: 'waiting', finishedAt: null, latestRunId: first.id });
  expect((await ann.get('/today')).ready[0].attempts).toBe(1);
  expect(await ann.send('POST', `/tasks/${first.taskId}/restart`, {})).toMatchObject(
    refusal(409, 'in review'),
  );
  expect(await choose(ann, approval, 'approve')).toMatchObject(refusal(403, 'bob'));
  const offeredTo = async (api) => (await api.get('/today')).ready[0].approval.choices;
  expect([await offeredTo(ann), await offeredTo(bob)]).toEqual([['reject'], ['approve', 'reject']]);
  expect(await ann.send('POST', `/runs/${first.id}/publish`, {})).toMatchObject(refusal(409, review.id));

  await choose(bob, approval, 'approve');
  const { commit, branch } = await review.finished();
  expect([commit, pushed()]).toEqual([(await first.read()).commit, commit]);
  expect(await ann.get(`/runs/${review.id}/receipt`)).toMatchObject({
    ...{ verdict: 'verified', approvers: ['bob'] },
    policy: BOTH,
  });

  expect(await task()).toMatchObject({ status: 'succeeded', branch });

  const second = await reviewOf(bob, await bob.startAt(`/runs/${review.id}/restart`, {}));
  const again = await second.at('approval');
  expect(again.whoMayApprove).toEqual([lead]);
  expect((await choose(ann, again, 'reject')).status).toBe(200);
  expect([(await second.finished()).status, pushed()]).toEqual(['cancelled', commit]);
  expect((await task()).status).toBe('cancelled');

  // Asking again makes nobody a starter, and the task keeps its branch.
  const third = await publish(admin, second);
  await third.decide('approval', 'approve');
  expect(await third.finished()).toMatchObject({ status: 'succeeded', branch, commit: pushed() });
  expect([pushed() === commit, (await task()).status]).toEqual([false, 'succeeded']);
});

test('`runtree run` and the task end as the review does', async () => {
  const { ann, project, pushed } = await team({ requireProof: true });
  const flags = ['--project', project.name, '--agent', 'command', '--git-workflow', 'branch'];
  const { code, stdout } = await stack.cli(['run', 'touch broken', ...flags], {
    env: { RUNTREE_TOKEN: ann.token },
  });

  expect([code, pushed()]).toEqual([1, '']);
  expect(stdout).toMatch(/Nothing is pushed yet.*Run \w+ failed/s);
  expect((await ann.get('/tasks?status=failed')).items).toHaveLength(1);
});

test("the last who could approve a task may pick its agent's choice, and put no words in its way", async () => {
  const { admin, ann, bob, project } = await team({ requireOtherApprover: true });
  await using _ = await modelReplying(admin, [bash(`touch b; ${QUESTION}`)]);
  const run = await ann.start('Round.', { project, agent: 'claude', gitWorkflow: 'branch' });
  const { id: questionId } = await asked(run);
  const tell = (api, body) => api.send('POST', `/runs/${run.id}/messages`, body);

  expect((await tell(admin, { text: 'Mind the cents' })).status).toBe(201);
  expect(await tell(bob, { text: 'Neither', questionId })).toMatchObject(
    refusal(409, 'only you can approve'),
  );
  expect((await tell(bob, { text: 'half-up', questionId })).status).toBe(201);
  expect((await (await reviewOf(ann, run)).at('approval')).whoMayApprove).toEqual(['bob']);
});

test('the last who could approve a batch cannot retry its item', async () => {
  const { admin, ann, bob, project } = await team(BOTH);
  const settings = { project, verify: undefined, approvers: ['bob'] };
  const batch = await startBatch(ann, { a: 'echo a > b.txt' }, settings);
  const retry = (api) => api.send('POST', `/runs/${batch.id}/batch/items/a/retry`, {});
  await batch.approval();

  expect(await retry(bob)).toMatchObject(refusal(409, 'only you can approve'));
  expect((await batch.approval()).whoMayApprove).toEqual(['bob']);
  expect((await retry(admin)).status).toBeLessThan(300);
  await batch.cancel();
});

test("a policy that comes while a round's pull request waits stops its merge, until somebody else approves", async () => {
  await using forge = await FORGES.github();
  const [bot, reviewer] = [await forge.user('bot'), await forge.user('rey')];
  const admin = await stack.newWorkspace();
  const ann = await join(admin, 'ann');
  const repo = await bot.repo('shop', { 'a.txt': 'a\n' });
  const project = await repo.project(admin, { verify: VERIFY });
  await repo.addCollaborator(reviewer);
  await repo.protect({ approvals: 1 });
  const before = await repo.head();
  const batch = await startBatch(ann, { b: 'echo b > b.txt' }, { project, verify: undefined, land: 'merge' });
  const first = await batch.approval();
  await batch.approve();
  const { pullRequest } = await until('the landing to wait', async () =>
    (await batch.tree()).children.find(({ spec, status }) => spec.type === 'landing' && status === 'waiting'),
  );

  await admin.patch(`/projects/${project.id}`, BOTH);
  const again = await batch.approval(first);
  await repo.as(reviewer).review(pullRequest.number, 'Good', { event: 'APPROVED' });
  expect([again.spec.message, await repo.head()]).toEqual([
    expect.stringContaining('approved by ann'),
    before,
  ]);

  await choose(admin, again, 'approve');
  expect(await batch.finished()).toMatchObject({ status: 'succeeded', pullRequest: { state: 'merged' } });
  expect(await ann.get(`/runs/${batch.id}/receipt`)).toMatchObject({ policy: BOTH });
});

test('a policy holds back work that is under way, whose own proof was trivial, and it is published later', async () => {
  const { ann, project, set, pushed } = await team({});
  const nodes = `
    work: ${sh('echo b > b.txt', 'next: proof')}
    proof: { kind: gate, prove: exit 0, next: ask }
    ask: { kind: human, next: ship }
    ship: { kind: end, gitWorkflow: branch, branch: runtree/named }`;
  const run = await startWorkflow(ann, nodes, { project });
  await run.at('ask');
  await set({ requireProof: true });
  await run.decide('ask', 'approve');

  expect((await run.finished()).failure).toMatchObject({
    code: 'policy_unmet',
    message: expect.stringContaining("did not run the project's command test"),
    nextSteps: [{ action: 'publish', runId: run.id }],
  });
  expect(pushed()).toBe('');

  const review = await publish(ann, run);
  expect(await review.path()).toEqual(['proof:succeeded', 'publish:succeeded']);
  expect(await review.read()).toMatchObject({ branch: 'runtree/named', commit: pushed() });
});

test("an approval from before the policy does not count if it is the starter's, nor a proof from before the base asked for more", async () => {
  const config = (verify) => ({ '.runtree/config.yaml': `verify: ${JSON.stringify(verify)}` });
  const { ann, bob, repo, project, set, pushed } = await team({ verify: null }, config(VERIFY));
  const nodes = `
    work: ${sh('echo b > b.txt', 'next: ask')}
    ask: { kind: human, next: later }
    later: { kind: gate, signal: go, next: ship }
    ${SHIP}`;
  const run = await startWorkflow(ann, nodes, { project });
  await run.decide('ask', 'approve');
  await set({ requireOtherApprover: true });
  await ann.post(`/runs/${run.id}/signals/go`, {});
  expect((await run.finished()).failure.message).toContain('approved by ann, who has started');

  await set(BOTH);
  const review = await publish(ann, run);
  const approval = await review.at('approval');
  repo.commit(config({ ...VERIFY, lint: 'test ! -e b.txt' }));
  await choose(bob, approval, 'approve');
  expect((await review.finished()).failure.message).toContain("did not run the project's command lint");
  expect([await (await publish(ann, review)).path(), pushed()]).toEqual([['proof:failed'], '']);
});

test('work that could never meet the policy is turned away before it starts', async () => {
  const { admin, ann, project, set } = await team(BOTH);
  const start = (nodes) => startWorkflow(ann, nodes, { project }).catch(String);
  const proof = '\n  proof: { kind: gate, prove: true, next: ';

  expect(await start(`\n  ${SHIP}`)).toMatch(/409 .*could never publish.*prove: true/);
  expect(await start(`${proof}ship }\n  ${SHIP}`)).toMatch(/409 .*the choice `approve`/);
  expect(
    await start(`${proof}ask }\n  ask: { kind: human, approvers: [Ann], next: ship }\n  ${SHIP}`),
  ).toMatch(/409 Nobody could approve this.*Name a further approver/);
  expect(await startBatch(ann, { a: 'true' }, { project }).catch(String)).toMatch(
    /400 verify: must be left out/,
  );
  expect((await ann.get('/runs')).items).toEqual([]);

  await set({ verify: null });
  const task = await ann.start('echo began', { project, gitWorkflow: 'branch' });
  expect(await task.finished()).toMatchObject({
    failure: { code: 'nothing_to_verify', nextSteps: [{ of: 'project', field: 'verify' }] },
    containerId: null,
  });

  // Not even the sandbox of another project gets the token that could push to this one.
  await admin.post('/secrets', { name: 'PUSH', value: 'a made-up value', allowInSandbox: true });
  const credential = { kind: 'token', secret: 'PUSH' };
  await admin.project('https://git.invalid/a.git', { credential, verify: false, requireProof: true });
  const leak = await startWorkflow(ann, `\n  work: ${sh('true', 'env: { T: { secret: PUSH } }')}`, {
    project: await admin.project(),
  });
  expect((await leak.finished()).failure).toMatchObject({ code: 'secret_not_allowed' });
});

test("a trigger's work is started by all who have written the trigger, and an approval says when nobody is left", async () => {
  const { admin, ann, bob, project } = await team({ requireOtherApprover: true });
  const { id: workflowId, source } = await saveWorkflow(admin, { nodes: ASK, project });
  const trigger = await addTrigger(ann, { kind: 'webhook', workflowId });
  await bob.patch(trigger.path, { name: 'Renamed' });
  await trigger.call({});
  await trigger.handled(1);
  const run = workflowHandle(admin, (await trigger.runs())[0]);
  expect((await run.at('ask')).whoMayApprove).toEqual([(await admin.get('/me')).name]);

  // Whoever changes what the trigger does has a hand in it too.
  await admin.post('/workflows', { source });
  await trigger.call({});
  expect((await trigger.handled(2))[1].reason).toMatch(/Nobody could approve.*make the trigger anew/);

  const own = await startWorkflow(ann, ASK.replace('next:', 'approvers: [ann, bob], next:'), { project });
  await admin.send('DELETE', `/members/${bob.id}`);
  expect(await own.at('ask')).toMatchObject({
    whoMayApprove: [],
    warning: expect.stringContaining('Nobody can approve this'),
  });
});

test('whoever labels an issue on the forge has started its work', async () => {
  await using forge = await FORGES.github();
  const [bot, ann] = [await forge.user('bot'), await forge.user('Ann')];
  const admin = await stack.newWorkspace();
  for (const name of ['ann', 'bob']) await join(admin, name);
  const repo = await bot.repo('shop', { 'a.txt': 'a\n' });
  const project = await repo.project(admin, { requireOtherApprover: true });
  const { id: workflowId } = await saveWorkflow(admin, { nodes: ASK, project });
  const trigger = await addTrigger(admin, { kind: 'git', event: 'issue_labelled', workflowId, inputs: {} });
  await repo.addCollaborator(ann);

  await repo.as(ann).label(await repo.issue('The sum is wrong'), 'runtree');

  const run = workflowHandle(admin, await until('its run', async () => (await trigger.runs())[0]));
  expect((await run.at('ask')).whoMayApprove).toEqual(['bob']);
});

test('a batch lands only what somebody else approved, and nobody waives a red command', async () => {
  const { ann, bob, repo, project, pushed } = await team(BOTH, { broken: '' });
  const batch = await startBatch(ann, { a: 'echo a > a.txt' }, { project, verify: undefined });
  const red = await batch.approval();
  expect(red).toMatchObject({ whoMayApprove: [], warning: expect.stringContaining('unverified') });
  expect(await choose(bob, red, 'approve')).toMatchObject(refusal(409, 'asks for a passed proof'));
  await batch.reject();
  await batch.finished();

  repo.git('rm', 'broken');
  repo.commit({ mended: '' });
  const replay = batchHandle(bob, await ann.post(`/runs/${batch.id}/replay`, {}));
  expect(await choose(ann, await replay.approval(), 'approve')).toMatchObject(refusal(403, 'bob'));
  await replay.approve();
  expect((await replay.finished()).status).toBe('succeeded');
  expect(await ann.get(`/runs/${replay.id}/receipt`)).toMatchObject({ commit: pushed(), policy: BOTH });
});

test("a batch from before the policy is held back with its own commands, and is verified afresh with the project's", async () => {
  const { ann, project, set, pushed } = await team({});
  const batch = await startBatch(ann, { a: 'echo a > b.txt' }, { project });
  const first = await batch.approval();
  await set({ requireProof: true });
  await batch.approve();
  expect([(await batch.approval(first)).spec.message, pushed()]).toEqual([
    expect.stringContaining("did not run the project's command test"),
    '',
  ]);

  await batch.cancel();
  await batch.finished();
  const replay = batchHandle(ann, await ann.post(`/runs/${batch.id}/replay`, {}));
  await replay.approve();
  await replay.finished();
  expect(await ann.get(`/runs/${replay.id}/receipt`)).toMatchObject({
    commit: pushed(),
    gates: [{ commands: [{ command: VERIFY.test }] }],
  });
});

test("a model's work goes back to it from its review run, and each revision of its pull request is reviewed too", async () => {
  await using forge = await FORGES.github();
  const [bot, reviewer] = [await forge.user('bot'), await forge.user('rey')];
  const admin = await stack.newWorkspace();
  const [ann, bob] = [await join(admin, 'ann'), await join(admin, 'bob')];
  const repo = await bot.repo('shop', { 'a.txt': 'a\n' });
  const project = await repo.project(admin, { verify: VERIFY, ...BOTH });
  await using model = await scriptedModel(admin, ({ prompt }) => {
    const word = /Write (\w+)(?![^]*Write \w+)/.exec(prompt)[1];
    return [bash(`rm -f broken; touch ${word}`), say(`Wrote ${word}`)];
  });
  const tell = async (api, run, text) =>
    reviewOf(bob, api.handle({ id: (await api.post(`/runs/${run.id}/messages`, { text })).runId }));

  const settings = { project, agent: 'claude', gitWorkflow: 'pull_request' };
  const failed = await reviewOf(ann, await ann.start('Write broken', settings));
  expect(await failed.path()).toEqual(['proof:failed']);
  const waiting = await tell(ann, failed, 'Write one');
  await waiting.at('approval');
  expect(model.userText(-1)).toMatch(/proof.*failed/s);

  const review = await tell(bob, waiting, 'Write two');
  expect((await waiting.finished()).status).toBe('cancelled');
  await review.decide('approval', 'approve');
  const { pullRequest, branch, commit } = await review.finished();
  expect(repo.state.pulls[0].body).toMatch(/Met the review policy.*Wrote two/s);

  const trigger = await addGitTrigger(admin, project, { event: 'push' });
  await repo.webhook(trigger.hookUrl, trigger.secret);
  await repo.addCollaborator(reviewer);
  await repo.as(reviewer).review(pullRequest.number, 'Write three');
  const revision = await until('a revision', async () => (await trigger.runs())[0]);
  const revised = await reviewOf(bob, bob.handle(revision));
  await revised.at('approval');
  expect(await repo.head(branch)).toBe(commit);
  await revised.decide('approval', 'approve');
  expect(await revised.finished()).toMatchObject({ pullRequest, commit: await repo.head(branch) });
  expect(await repo.head(branch)).not.toBe(commit);
});

test('an upgrade finds the starters of earlier work, through its task, its trigger and its successors', async () => {
  const { admin, ann, bob, project } = await team({});
  const { id: workflowId } = await saveWorkflow(admin, { project });
  const trigger = await addTrigger(ann, { kind: 'webhook', workflowId });
  await trigger.call({});
  await trigger.handled(1);
  const [triggered] = await trigger.runs();
  await ann.handle(triggered).finished();
  const replay = await bob.post(`/runs/${triggered.id}/replay`, {});
  const task = await bob.startAt(`/tasks/${(await ann.task('true', { project })).id}/runs`);

  const migration = readFileSync(
    `${PACKAGE_ROOT}/prisma/migrations/0041_review_policy/migration.sql`,
    'utf8',
  );
  const client = new Client(stack.record.databaseUrl);
  await client.connect();
  await using _ = { [Symbol.asyncDispose]: () => client.end() };
  // The empty table hides the real one from this connection.
  await client.query(
    `CREATE TEMP TABLE starters (LIKE starters); ${migration.slice(migration.indexOf('INSERT INTO'))}`,
  );
  for (const { id } of [replay, task]) {
    const { rows } = await client.query('SELECT name FROM starters WHERE subject_id = $1 ORDER BY name', [
      id,
    ]);
    expect(rows).toEqual([{ name: 'ann' }, { name: 'bob' }]);
  }
});
