// What Runtree relies on in every forge.
import { connectForge } from '../../../integrations/forges';
import { until } from '../until';
import { startWithPeople } from '.';
import { mergeContract } from './merge-contract';
import { relayTo } from './relay';

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index + 1));

export function forgeContract(kind) {
  let world, repo, forge;
  const connect = ({ apiUrl = world.forge.apiUrl, token = world.bot.token, repository = repo.path } = {}) =>
    connectForge({ kind, apiUrl, repository, token, secret: 'FORGE_TOKEN' });
  const wanted = (branch, more = {}) => ({
    branch,
    base: 'main',
    title: 'Fix the sum',
    body: 'Why',
    draft: false,
    ...more,
  });
  const branchOff = (branch, files = { [`${branch}.txt`]: 'b\n' }) =>
    repo.commit(files, { branch, from: 'main' });

  beforeAll(async () => (world = await startWithPeople(kind)));
  afterAll(() => world.forge[Symbol.asyncDispose]());
  beforeEach(async () => {
    repo = await world.newRepo();
    forge = connect();
  });

  mergeContract(kind, () => ({ world, repo, forge }));

  test('a draft is opened once, and stays a draft when its text changes', async () => {
    const commit = await branchOff('runtree/fix#1');
    await branchOff('release');
    expect(await forge.findPullRequest('runtree/fix#1')).toBeNull();

    const opened = await forge.openPullRequest(wanted('runtree/fix#1', { draft: true }));

    expect(opened).toEqual({
      ...wanted('runtree/fix#1', { draft: true }),
      ...{ number: 1, state: 'open', author: 'bot', commit, fromFork: false, labels: [] },
      url: expect.stringMatching(new RegExp(`${repo.path}/.*/1$`)),
    });
    expect(
      await forge.openPullRequest(wanted('runtree/fix#1', { title: 'Another', base: 'release' })),
    ).toEqual(opened);

    const text = { title: 'Fix "the" <sum> & 🧮', body: '<!-- runtree -->\n`$(x)`' };
    await forge.updatePullRequest(1, text);
    expect(await forge.findPullRequest('runtree/fix#1')).toEqual({ ...opened, ...text });
  });

  test("a branch's latest pull request is known to be closed or merged, even once the branch is gone", async () => {
    await branchOff('fix');
    await repo.close((await forge.openPullRequest(wanted('fix'))).number, 'pull_request');
    expect(await forge.findPullRequest('fix')).toMatchObject({ number: 1, state: 'closed' });

    await repo.merge((await forge.openPullRequest(wanted('fix'))).number);
    expect(await forge.findPullRequest('fix')).toMatchObject({ number: 2, state: 'merged', branch: 'fix' });
    expect(await forge.listLatelyEnded()).toContain(2);
  });

  test("a pull request is found among many, and a fork's is never taken for it", async () => {
    for (const branch of times(6, (number) => `fix${number}`)) {
      await branchOff(branch);
      await repo.pullRequest(branch);
    }
    const fork = await repo.as(world.eve).fork();
    await fork.commit({ 'x.txt': 'x\n' }, { branch: 'theirs', from: 'main' });
    const theirs = await repo.as(world.eve).pullRequest('eve:theirs');

    expect(await forge.findPullRequest('fix1')).toMatchObject({ number: 1 });
    expect(await forge.findPullRequest('theirs')).toBeNull();
    expect(await forge.readPullRequest(theirs)).toMatchObject({ fromFork: true, author: 'eve' });
  });

  test.each([
    ['the reply is dropped', async ({ response, pass }) => pass().then(() => response.destroy())],
    ['somebody is quicker', () => repo.pullRequest('fix')],
  ])('there is one pull request when %s', async (_, mishap) => {
    await branchOff('fix');
    await using relay = await relayTo(
      world.forge.apiUrl,
      (call) => call.request.method === 'POST' && mishap(call),
    );

    expect(await connect(relay).openPullRequest(wanted('fix'))).toMatchObject({ number: 1, state: 'open' });
    expect(await repo.pullRequests()).toHaveLength(1);
  });

  test('an issue is read with all of its comments, and a pull request has its own', async () => {
    const number = await repo.issue('The sum is wrong', 'It adds\n1 and 1');
    await repo.label(number, 'bug');
    for (const text of times(11, String)) await repo.as(world.eve).comment(number, text);
    const made = await forge.comment({ kind: 'issue', number }, 'Done');
    await branchOff('fix');
    const pull = { kind: 'pull_request', number: await repo.pullRequest('fix') };
    await forge.comment(pull, 'Elsewhere');
    const changedAt = expect.stringMatching(/^\d{4}-.*T/);

    expect(await forge.readIssue(number)).toEqual({
      ...{
        number,
        title: 'The sum is wrong',
        body: 'It adds\n1 and 1',
        state: 'open',
        author: 'ann',
        labels: ['bug'],
      },
      url: expect.stringMatching(/\/issues\/1$/),
      comments: [
        ...times(11, (index) => ({ id: expect.any(Number), author: 'eve', body: String(index), changedAt })),
        { id: made.id, author: 'bot', body: 'Done', changedAt },
      ],
    });
    expect(await forge.listComments(pull)).toMatchObject([{ author: 'bot', body: 'Elsewhere' }]);
    await expect(forge.readIssue(2)).rejects.toMatchObject({
      fault: 'not_found',
      message: expect.stringContaining('has no issue #2'),
    });
  });

  test('a search finds open issues by text or number, and no pull request', async () => {
    await repo.issue('Wrong total');
    await repo.issue('Error 404 at checkout');
    await repo.close(await repo.issue('Old total'));
    await branchOff('fix');
    await repo.pullRequest('fix', { title: 'Mend the total' });
    const found = async (text) => (await forge.searchIssues(text)).map(({ number }) => number);

    expect(await forge.searchIssues('total')).toEqual([
      { number: 1, title: 'Wrong total', url: expect.any(String), labels: [] },
    ]);
    expect(await Promise.all(['', ' #2 ', '2', '404', '#3', '#5', 'a&state=all'].map(found))).toEqual([
      [2, 1],
      [2],
      [2],
      [2],
      [],
      [],
      [],
    ]);
  });

  test('open issues are listed by their label, over several pages and without pull requests', async () => {
    for (const number of times(9, Number)) {
      await repo.label(await repo.issue(`Issue ${number}`, 'Why'), number === 2 ? 'a, b' : 'ready');
    }
    await repo.close(3);
    await branchOff('fix');
    await repo.label(await repo.pullRequest('fix'), 'ready', 'pull_request');
    const found = async (label) => (await forge.listLabelledIssues(label)).map(({ number }) => number);

    expect(await found('ready')).toEqual([1, 4, 5, 6, 7, 8, 9]);
    expect(await forge.listLabelledIssues('a, b')).toMatchObject([
      { number: 2, body: 'Why', author: 'ann', state: 'open' },
    ]);
    expect(await found('unknown')).toEqual([]);
  });

  test('who labelled an issue is known until its text changes', async () => {
    // Forges give times in whole seconds.
    const nextSecond = (now = Math.floor(Date.now() / 1000)) =>
      until('the next second', async () => Date.now() >= (now + 1) * 1000);
    const labellers = (label) =>
      Promise.all([1, 2].map(async (number) => (await forge.findLabeller(number, label))?.by));
    const eve = repo.as(world.eve);
    for (const title of ['Totals', 'Export']) await eve.issue(title, 'Why');
    await nextSecond();
    for (const number of [1, 2]) await repo.as(world.bob).label(number, 'Ready');
    expect(await labellers('ready')).toEqual(['bob', 'bob']);

    await nextSecond();
    await eve.edit(1, { body: 'Something else' });
    await eve.edit(2, { title: 'Something else' });
    await nextSecond();
    await repo.label(1, 'read again');

    expect(await labellers('ready')).toEqual([undefined, undefined]);
    expect(await labellers('read again')).toEqual(['ann', undefined]);
  });

  test("an issue's open blockers are listed, and none where the forge has no dependencies", async () => {
    for (const title of ['Totals', 'Done', 'Export']) await repo.issue(title);
    await repo.dependsOn(3, 1);
    await repo.dependsOn(3, 2);
    await repo.close(2);

    expect(await forge.listOpenBlockers(3)).toEqual([(await forge.findIssue(1)).url]);
    expect(await forge.listOpenBlockers(1)).toEqual([]);
    await repo.withoutDependencies();
    expect(await forge.listOpenBlockers(3)).toEqual([]);
  });

  test("a commit's checks go by the latest report of each", async () => {
    const commit = await repo.head();
    const state = async () => (await forge.readChecks(commit)).state;
    expect(await forge.readChecks(commit)).toEqual({ state: 'none', checks: [] });

    await repo.status(commit, 'pending', { name: 'test' });
    for (const name of times(6, (number) => `lint ${number}`)) await repo.status(commit, 'success', { name });
    expect(await state()).toBe('pending');

    const report = { name: 'test', description: '2 failed', url: 'https://ci.example.com/1' };
    await repo.status(commit, 'failure', report);
    const { checks } = await forge.readChecks(commit);
    expect([await state(), checks.length]).toEqual(['failed', 7]);
    expect(checks).toContainEqual({ ...report, state: 'failed' });

    await repo.status(commit, 'success', { name: 'test' });
    expect(await state()).toBe('succeeded');
  });

  test("Runtree's own status is set on a commit, and is no part of its CI", async () => {
    const commit = await branchOff('fix');
    await repo.requireChecks(['runtree/verified']);
    const status = { commit, branch: 'fix', url: 'https://runtree.example.com/runs/1' };
    const shown = { name: 'runtree/verified', url: status.url };

    await forge.postStatus({ ...status, passed: true, description: 'Passed: test' });
    expect(await repo.statuses(commit)).toEqual([
      { ...shown, state: 'success', description: 'Passed: test' },
    ]);
    expect(await forge.readChecks(commit)).toEqual({ state: 'none', checks: [] });

    await forge.postStatus({ ...status, passed: false, description: 'long '.repeat(100) });
    await repo.status(commit, 'success', { name: 'lint' });
    expect(await repo.statuses(commit)).toContainEqual(
      expect.objectContaining({ ...shown, state: 'failure' }),
    );
    expect(await forge.readChecks(commit)).toMatchObject({ state: 'succeeded', checks: [{ name: 'lint' }] });
    expect(await forge.listCheckNames(commit)).toEqual(['lint']);
    expect(await forge.listRequiredChecks('main', commit, [])).toEqual([]);

    await expect(
      connect({ token: world.eve.token }).postStatus({ ...status, passed: true, description: 'Mine' }),
    ).rejects.toMatchObject({ fault: 'permission', isTemporary: false });
  });

  test('a review is read with its line comments, and a pull request with its files', async () => {
    const files = times(6, (number) => `src/${number}.js`);
    await branchOff('fix', Object.fromEntries(files.map((path) => [path, 'one\ntwo\n'])));
    const { number } = await forge.openPullRequest(wanted('fix'));
    const comments = [{ path: 'src/1.js', line: 2, body: 'Off by one' }];
    await repo.review(number, 'Nearly', { comments });
    await repo
      .as(world.eve)
      .review(number, 'No', { event: 'COMMENT', comments: [{ ...comments[0], body: 'Mine' }] });

    expect(await forge.findReview(number, 'ann')).toEqual({
      id: expect.any(Number),
      body: 'Nearly',
      comments,
    });
    expect(await forge.findReview(number, 'bob')).toBeNull();
    expect(await forge.listChangedPaths(number)).toEqual(files);
  });

  test('only those who may push have write access', async () => {
    const reader = await world.forge.user('bo');
    await repo.addCollaborator(reader, 'read');

    const names = ['ann', 'bob', 'bo', 'eve', 'nobody[bot]'];
    expect(await Promise.all(names.map((name) => forge.mayWrite(name)))).toEqual([
      true,
      true,
      false,
      false,
      false,
    ]);
  });

  test('a lasting refusal names its cause and its fix', async () => {
    const hidden = await world.newRepo(undefined, { isPrivate: true });
    const refusal = (fault, pattern) => ({
      fault,
      isTemporary: false,
      message: expect.stringMatching(pattern),
    });

    await expect(connect({ token: 'expired' }).verify()).rejects.toMatchObject(
      refusal('auth', /refused the token in the secret FORGE_TOKEN.*Store a valid one/),
    );
    await expect(connect({ token: world.eve.token, repository: hidden.path }).verify()).rejects.toMatchObject(
      refusal('not_found', `FORGE_TOKEN may see ${hidden.path}`),
    );
    await expect(forge.openPullRequest(wanted('unpushed'))).rejects.toMatchObject({ isTemporary: false });
  });

  test('a short rate limit is waited out, and a long one is left to the caller', async () => {
    const limit = (seconds) =>
      kind === 'github'
        ? [
            403,
            {
              'x-ratelimit-remaining': '0',
              'x-ratelimit-reset': String(Math.floor(Date.now() / 1000) + seconds),
            },
          ]
        : [429, { 'retry-after': String(seconds) }];
    const thread = { kind: 'issue', number: await repo.issue('Slow') };
    await using brief = await relayTo(
      world.forge.apiUrl,
      ({ response, count }) => count === 1 && response.writeHead(...limit(0)).end(),
    );
    await using long = await relayTo(world.forge.apiUrl, ({ response }) =>
      response.writeHead(...limit(3600)).end(),
    );

    await connect(brief).comment(thread, 'Once');
    const error = await connect(long)
      .comment(thread, 'Never')
      .catch((thrown) => thrown);

    expect(await forge.listComments(thread)).toMatchObject([{ body: 'Once' }]);
    expect(error).toMatchObject({ fault: 'rate_limit', isTemporary: true });
    expect(error.retryAfterSeconds).toBeCloseTo(3600, -2);
    expect(long.calls).toHaveLength(1);
  });

  test('an outage repeats a read, but never a comment', async () => {
    const thread = { kind: 'issue', number: await repo.issue('Flaky') };
    await using relay = await relayTo(world.forge.apiUrl, async ({ response, pass, count }) => {
      if (count <= 2) await pass().then(() => response.writeHead(502).end('<html>Bad gateway</html>'));
    });

    await expect(connect(relay).comment(thread, 'Once')).rejects.toMatchObject({
      fault: 'unavailable',
      isTemporary: true,
    });
    expect(await connect(relay).listComments(thread)).toMatchObject([{ body: 'Once' }]);
  });
}
