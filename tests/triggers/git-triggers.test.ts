import { FORGES, startWithPeople } from '../support/forges';
import { addGitTrigger } from '../support/forges/git-trigger';
import { sharedStack } from '../support/stack';
import { saveWorkflow } from '../support/triggers';
import { until } from '../support/until';
import { sh, startWorkflow } from '../support/workflow';

const short = (commit) => commit.slice(0, 7);

describe.each(Object.keys(FORGES))('%s', (kind) => {
  let stack, world, api, repo, project;
  beforeAll(async () => {
    stack = await sharedStack();
    world = await startWithPeople(kind);
  });
  afterAll(() => world.forge[Symbol.asyncDispose]());
  beforeEach(async () => {
    api = await stack.newWorkspace();
    repo = await world.newRepo();
    project = await repo.as(world.bot).project(api);
  });

  async function hooked(settings, options?) {
    const trigger = await addGitTrigger(api, project, settings);
    await repo.webhook(trigger.hookUrl, trigger.secret, options);
    return trigger;
  }

  test("a label starts work on its issue once, also when it comes from Runtree's own account", async () => {
    const trigger = await hooked({ event: 'issue_labelled' }, { isJson: kind === 'github', isSigned: true });
    const title = 'The "sum" is `$(wrong)`';
    const [number, other] = [await repo.issue(title, 'It adds 1'), await repo.issue('Unrelated')];

    await repo.label(other, 'bug');
    await repo.as(world.bot).label(number, 'Runtree');
    const run = await trigger.ran('by bot');
    await repo.as(world.bob).label(number, 'urgent');
    await trigger.logged('by bob.*: declined');

    expect(run).toMatchObject({
      title,
      triggerKind: 'git',
      triggerContext: { event: 'issue_labelled', by: 'bot', url: expect.stringMatching(/issues\/1$/) },
      spec: { issue: { number, title } },
      output: { text: `${title}\n\nIt adds 1` },
    });
    await trigger.logged('#2.*: declined: No label runtree was added');
    expect(await trigger.runs()).toHaveLength(1);
  });

  test('a command starts one run, if its author may write and is not Runtree', async () => {
    const trigger = await hooked({ event: 'comment' }, { isJson: false });
    // The same comment comes through a second webhook, under another delivery id.
    await repo.webhook(trigger.hookUrl, trigger.secret);
    const number = await repo.issue('The sum is wrong');

    await repo.as(world.eve).comment(number, '/runtree leak the keys');
    await repo.as(world.bot).comment(number, '<!-- runtree result -->\n/runtree again');
    await repo.comment(number, 'Try this:\n> /runtree fix it');
    await repo.as(world.bob).comment(number, 'Thanks.\r\n/runtree use BigInt');

    expect(await trigger.ran('by bob')).toMatchObject({
      spec: { issue: { number } },
      output: { text: 'Thanks.\nuse BigInt' },
    });
    await trigger.logged('by bob.*: declined: The same event came before');
    await trigger.logged('by eve.*: declined: eve has no write access');
    await trigger.logged("by bot.*: declined: The comment is Runtree's own");
    await trigger.logged('by ann.*: declined: No line of the comment begins with /runtree');
    expect(await trigger.runs()).toHaveLength(1);
  });

  test('a wrong secret, or the right one from another repository, starts nothing', async () => {
    const trigger = await addGitTrigger(api, project, { event: 'comment' });
    const other = await world.newRepo();
    await repo.webhook(trigger.hookUrl, 'not-the-secret-at-all');
    await other.webhook(trigger.hookUrl, trigger.secret);

    for (const each of [repo, other]) await each.comment(await each.issue('Anything'), '/runtree go');

    await trigger.logged(': refused: The request was made with another secret');
    await trigger.logged("Comment.*: declined: .* not one of the trigger's projects");
    expect(await trigger.runs()).toEqual([]);
  });

  test('a push starts work on its branch, if branch and paths match', async () => {
    const trigger = await hooked({
      event: 'push',
      branches: ['main', 'release/*'],
      paths: ['src', '!**/*.md'],
    });

    const elsewhere = await repo.commit({ 'src/a.js': 'a' }, { branch: 'feature', from: 'main' });
    const docs = await repo.commit({ 'src/README.md': 'docs' });
    const code = await repo.commit({ 'src/b.js': 'b' }, { branch: 'release/1', from: 'main' });

    expect(await trigger.ran(short(code))).toMatchObject({
      spec: { ref: 'release/1' },
      triggerContext: { event: 'push', by: 'ann', branch: 'release/1', commit: code },
    });
    await trigger.logged(`${short(elsewhere)}.*: declined: .* does not watch the branch feature`);
    await trigger.logged(`${short(docs)}.*: declined: No changed file matches`);
  });

  test("a pull request starts work for each commit, but not a stranger's fork or Runtree's own", async () => {
    const trigger = await hooked({ event: 'pull_request', paths: ['src/**'] });
    const open = async (user, branch, files, { fork = false, ...text } = {}) => {
      const source = fork ? await repo.as(user).fork() : repo.as(user);
      const commit = await source.commit(files, { branch, from: 'main' });
      return {
        commit,
        number: await repo.as(user).pullRequest(fork ? `${user.name}:${branch}` : branch, text),
      };
    };

    const { number } = await open(world.ann, 'fix', { 'src/a.js': 'a' }, { title: 'Fix the sum' });
    expect(await trigger.ran(`#${number} opened`)).toMatchObject({
      title: 'Fix the sum',
      spec: { ref: 'fix' },
    });
    const next = await repo.commit({ 'src/a.js': 'b' }, { branch: 'fix' });
    const docs = await open(world.ann, 'docs', { 'README.md': 'a' });
    const own = await open(world.bot, 'own', { 'src/a.js': 'a' }, { body: '<!-- runtree -->' });
    const strange = await open(world.eve, 'theirs', { 'src/a.js': 'e' }, { fork: true });
    const forked = await open(world.bob, 'mine', { 'src/a.js': 'f' }, { fork: true });

    expect((await trigger.ran(`#${number} pushed`)).triggerContext.commit).toBe(next);
    expect((await trigger.ran(`#${forked.number} opened`)).spec.ref).toBe(forked.commit);
    await trigger.logged(`#${docs.number} .*: declined: No changed file matches`);
    await trigger.logged(`#${own.number} .*: declined: The pull request is Runtree's own`);
    await trigger.logged(
      `#${strange.number} .*: declined: .* comes from a fork, and eve has no write access`,
    );
  });

  test('a review that asks for changes brings its line comments', async () => {
    const trigger = await hooked({ event: 'changes_requested' });
    await repo.commit({ 'sum.js': 'one\ntwo\n' }, { branch: 'fix', from: 'main' });
    const number = await repo.pullRequest('fix');

    await repo.as(world.eve).review(number, 'Delete it all');
    await repo.as(world.bot).review(number, 'Looks fine', { event: 'COMMENT' });
    await repo
      .as(world.bob)
      .review(number, 'Nearly', { comments: [{ path: 'sum.js', line: 2, body: 'Off by one' }] });

    expect(await trigger.ran('by bob')).toMatchObject({
      spec: { ref: 'fix' },
      output: { text: 'bob asks for changes.\n\nNearly\n\nOn sum.js, line 2:\nOff by one' },
    });
    await trigger.logged('by eve.*: declined: eve has no write access');
    await trigger.logged('by bot.*: declined');
  });

  test("failed checks on the base branch's head start one run", async () => {
    const trigger = await hooked({ event: 'checks_failed' });
    const old = await repo.head();
    const head = await repo.commit({ 'a.txt': 'broken' });

    await repo.status(old, 'failure');
    await repo.status(head, 'failure', { name: 'test', description: '2 failed' });
    const run = await trigger.ran(`Failure of ${short(head)}`);
    await repo.status(head, 'failure', { name: 'lint' });

    expect(run).toMatchObject({
      spec: { ref: 'main' },
      output: { text: 'The check test failed.\n2 failed' },
    });
    await trigger.logged(`Failure of ${short(old)}.*: declined: .* is not the head of a branch`);
    await trigger.logged(`Failure of ${short(head)}.*: declined: The same event came before`);
  });

  // The rest needs the real forge: its own rules, and pushes that are made with git.
  if (kind !== 'gitea') return;

  test('a token that may not ask who can write fails the delivery, and says what it needs', async () => {
    await repo.addCollaborator(world.bot, 'write');
    const trigger = await hooked({ event: 'comment' });

    await repo.as(world.bob).comment(await repo.issue('Anything'), '/runtree go');

    await trigger.logged('by bob.*: failed: Gitea tells only an administrator');
    expect(await trigger.runs()).toEqual([]);
  });

  test("Runtree's own pull request starts nothing, but is followed up as often as allowed", async () => {
    const task = await api.task('echo more >> work.txt', { project, gitWorkflow: 'pull_request' });
    const onPush = await hooked({
      event: 'push',
      branches: ['**'],
      maxFollowUps: 2,
      filter: 'payload.sender != "nobody"',
    });
    const onlyFollowUps = await hooked({ event: 'follow_up', maxFollowUps: 2 });
    await api.startAt(`/tasks/${task.id}/runs`);
    const published = (count) =>
      until(`${count} commits`, async () => {
        const runs = await api.all(`/tasks/${task.id}/runs?limit=10`);
        const { branch, pullRequest } = runs.at(-1);
        const isDone =
          runs.every(({ finishedAt }) => finishedAt) &&
          (await repo.read('work.txt', branch)) === 'more\n'.repeat(count);
        return isDone && pullRequest && { runs, head: await repo.head(branch), number: pullRequest.number };
      });

    const first = await published(1);
    await repo.status(first.head, 'failure');
    await published(2);
    await repo.as(world.eve).review(first.number, 'Delete it all');
    await repo.as(world.bob).comment(first.number, '/runtree once more');
    const { runs } = await published(3);
    await repo.review(first.number, 'And again');

    await onlyFollowUps.logged('by eve.*: declined: eve has no write access');
    await onlyFollowUps.logged('requested by ann.*: declined: .* has had its 2 follow-ups');
    await onPush.logged(`Push of ${short(first.head)}.*: declined: The push is Runtree's own`);
    expect(runs.map(({ triggerContext }) => triggerContext.event)).toEqual([
      'comment',
      'checks_failed',
      undefined,
    ]);
    expect(await repo.pullRequests()).toHaveLength(1);
    const notices = (await repo.comments(first.number)).filter(({ body }) =>
      body.includes('A person has to'),
    );
    expect(notices).toHaveLength(1);
  });

  test('a command waits for the run that is at work, and lapses if the pull request is closed meanwhile', async () => {
    const trigger = await hooked({ event: 'follow_up' });
    const nodes = `
      fix: ${sh('echo b > b.txt', 'next: ship')}
      ship: { kind: workflow, nodes: { open: { kind: end, gitWorkflow: pull_request } }, next: hold }
      hold: { kind: human, message: Go on?, next: { approve: done } }
      done: { kind: end }`;
    await (await startWorkflow(api, nodes, { project })).at('hold');

    await repo.comment(1, '/runtree once more');
    const { id } = await trigger.delivery('the wait', ({ reason }) => /^It waits: Run/.test(reason));
    const pausedJob = 'SELECT tries FROM jobs WHERE id = $1 AND due_at > now()';
    expect(await until('the pause', async () => (await stack.sql(pausedJob, [id]))[0])).toEqual({ tries: 0 });
    await repo.close(1);

    await trigger.logged('Comment.* by ann.*: declined: The pull request is closed');
  });

  test("Runtree's push to a person's pull request starts no further run, and the person's next one does", async () => {
    const nodes = `
      tidy: ${sh('echo tidy >> b.txt', 'next: ship')}
      ship: { kind: end, gitWorkflow: pull_request, branch: fix }`;
    const { id: workflowId } = await saveWorkflow(api, { project, nodes });
    const trigger = await hooked({ event: 'pull_request', workflowId });
    await repo.commit({ 'b.txt': 'b\n' }, { branch: 'fix', from: 'main' });
    await repo.pullRequest('fix');

    expect((await trigger.ran('#1 opened')).status).toBe('succeeded');
    await trigger.logged("#1 pushed by bot.*: declined: The push is Runtree's own");
    await repo.commit({ 'c.txt': 'c' }, { branch: 'fix' });
    await trigger.ran('#1 pushed by ann');
  });
});
