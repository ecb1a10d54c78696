import { forgeProxy } from '../support/forge-proxy';
import { httpGitServer, sshGitServer, sshKey } from '../support/git-server';
import { startGitea } from '../support/gitea';
import { bash, say, scriptedModel } from '../support/model';
import { makeRepo } from '../support/repo';
import { sharedStack } from '../support/stack';
import { until } from '../support/until';
import { sh, startWorkflow, workflowHandle } from '../support/workflow';

let stack, api, gitea, ann, bot;
beforeAll(async () => {
  stack = await sharedStack();
  gitea = await startGitea();
  [ann, bot] = [await gitea.user('ann'), await gitea.user('bot')];
});
beforeEach(async () => (api = await stack.newWorkspace()));
afterAll(() => gitea.stop());

let repos = 0;
async function onGitea(settings = {}) {
  const repo = await ann.repo(`shop${repos++}`);
  await repo.addCollaborator(bot);
  return { repo, project: await repo.as(bot).project(api, settings) };
}
const ended = async (starting) => (await starting).finished();
const commented = (repo, number, count = 1) =>
  until('the comment', async () => (await repo.comments(number)).at(count - 1));

describe('a branch', () => {
  test('is pushed over HTTPS with a token and over SSH with a key', async () => {
    const key = sshKey();
    await using https = await httpGitServer('https', { token: 'made-up-token' });
    await using ssh = await sshGitServer(key);
    await api.post('/secrets', { name: 'TOKEN', value: 'made-up-token' });
    await api.post('/secrets', { name: 'KEY', value: key.private });

    for (const [server, credential] of [
      [https, { kind: 'token', secret: 'TOKEN' }],
      [ssh, { kind: 'ssh', secret: 'KEY', knownHosts: ssh.knownHosts() }],
    ]) {
      const repo = makeRepo();
      const project = await api.project(server.urlOf(repo), { credential });
      const run = await ended(api.start('echo b > a.txt', { project, gitWorkflow: 'branch' }));
      expect([run.failure, repo.git('show', `${run.branch}:a.txt`)]).toEqual([null, 'b']);
    }
  });

  test('is not pushed for a run that failed or changed nothing', async () => {
    const repo = makeRepo();
    const settings = { project: await api.project(repo.path), gitWorkflow: 'branch' };

    const [failed, idle] = await Promise.all(
      ['echo b > a.txt; exit 1', 'true'].map((script) => ended(api.start(script, settings))),
    );

    expect([failed.failure.code, idle.message]).toEqual([
      'command_failed',
      expect.stringMatching(/^Nothing has/),
    ]);
    expect(repo.git('branch', '--list', 'runtree/*')).toBe('');
    expect((await api.send('POST', `/runs/${failed.id}/publish`)).status).toBe(409);
  });

  test.each([
    ['the base', 'main', { commit: true }],
    ["a person's, though all of it is merged", 'release', { branch: true }],
  ])('that is %s is never overwritten', async (_, branch, { branch: isNew }) => {
    const repo = makeRepo();
    const run = await startWorkflow(
      api,
      `
      work: ${sh('echo b > a.txt', 'next: ask')}
      ask: { kind: human, next: ship }
      ship: { kind: end, gitWorkflow: branch, branch: ${branch} }`,
      { project: await api.project(repo.path) },
    );
    await run.at('ask');
    const theirs = repo.commit({ 'theirs.txt': 'x' });
    if (isNew) repo.git('branch', branch);
    repo.git('checkout', '--detach');
    await run.decide('ask', 'approve');

    expect((await run.finished()).failure.message).toContain('has commits that would be lost');
    expect(repo.git('rev-parse', branch)).toBe(theirs);
  });
});

describe('a pull request', () => {
  test('loses nothing to an older run, to another base, or after its merge', async () => {
    const { repo, project } = await onGitea();
    const first = await ended(api.start('date +%N > a.txt', { project, gitWorkflow: 'pull_request' }));
    const followUp = (prompt) => ended(api.startAt(`/runs/${first.id}/follow-up`, { prompt }));
    const second = await followUp('touch b.txt');

    expect((await followUp('touch c.txt')).message).toContain('would be lost');
    expect((await ended(api.startAt(`/runs/${first.id}/publish`))).message).toContain(
      'has this work already',
    );
    expect((await repo.pullRequests())[0].body).toContain(second.commit.slice(0, 8));

    await repo.commit({ 'r.txt': 'r' }, { branch: 'release', from: 'main' });
    const backport = await ended(api.startAt(`/runs/${first.id}/replay`, { overrides: { ref: 'release' } }));
    expect((await repo.call('GET', `/pulls/${backport.pullRequest.number}`)).base.ref).toBe('release');
    expect(await repo.head(first.branch)).toBe(second.commit);

    await until('the merge', () => repo.call('POST', '/pulls/1/merge', { Do: 'squash' }).then(() => true));
    const theirs = await repo.commit({ 'late.txt': 'x' }, { branch: first.branch });
    expect((await ended(api.startAt(`/tasks/${first.taskId}/restart`))).failure.code).toBe('publish_failed');
    expect(await repo.head(first.branch)).toBe(theirs);
  }, 240_000);

  test("tells of the work, grows with a follow-up, is replaced by a restart, and spares a person's commit", async () => {
    const { repo, project } = await onGitea();
    const issue = await repo.issue('The total is wrong', 'It says `$(3)`, not 4.');
    await repo.comment(issue, 'Only on Tuesdays');
    await using model = await scriptedModel(api, ({ prompt }) => {
      const name = prompt.includes('Add a test') ? 'test' : 'fix';
      return [bash(`date +%N > ${name}.txt`), say(`Wrote the ${name}, @ann`)];
    });
    const settings = { project, agent: 'claude', title: 'Fix the total', issue: { number: issue } };

    const first = await ended(api.start('Fix it', { ...settings, gitWorkflow: 'pull_request', draft: true }));
    const [opened] = await repo.pullRequests();
    expect(model.userText()).toMatch(/The total is wrong.*It says `\$\(3\)`, not 4.*Only on Tuesdays/s);
    expect(first.pullRequest).toEqual({ number: opened.number, url: opened.html_url, state: 'open' });
    expect(opened).toMatchObject({ draft: true, head: { ref: first.branch, sha: first.commit } });
    expect(first.branch).toMatch(/^runtree\/1-the-total-is-wrong-/);
    for (const part of ['Wrote the fix', `Closes #${issue}`, `${api.url}/runs/${first.id}`, 'Cost: $0.01']) {
      expect(opened.body).toContain(part);
    }
    expect((await commented(repo, issue, 2)).body).toContain(`succeeded. The work is in ${opened.html_url}`);

    const added = await ended(api.startAt(`/runs/${first.id}/follow-up`, { prompt: 'Add a test' }));
    expect((await repo.call('GET', `/git/commits/${await repo.head(first.branch)}`)).parents[0].sha).toBe(
      first.commit,
    );
    expect((await repo.pullRequests())[0].body).toMatch(/Wrote the fix.*Wrote the test/s);
    expect(added.pullRequest).toEqual(first.pullRequest);

    const base = await repo.commit({ 'b.txt': 'b' });
    const replaced = await ended(api.startAt(`/tasks/${first.taskId}/restart`, { title: 'Another title' }));
    expect(replaced).toMatchObject({
      originCommit: base,
      branch: first.branch,
      pullRequest: first.pullRequest,
    });
    expect(await repo.head(first.branch)).toBe(replaced.commit);

    const theirs = await repo.commit({ 'mine.txt': 'x' }, { branch: first.branch });
    const held = await ended(api.startAt(`/tasks/${first.taskId}/restart`));
    expect(held).toMatchObject({
      status: 'succeeded',
      branch: null,
      message: expect.stringContaining('would be lost'),
    });
    expect(await repo.head(first.branch)).toBe(theirs);
    expect((await repo.comments(opened.number)).map(({ body }) => body)).toEqual([
      expect.stringContaining(held.id),
    ]);
    expect(await repo.pullRequests()).toHaveLength(1);
  }, 240_000);

  test('is made once when the forge drops its reply, and when the worker dies while it waits for one', async () => {
    let meddle;
    await using proxy = await forgeProxy(gitea.url, (call) => /^POST .*pulls$/.test(call) && meddle());
    const { repo, project } = await onGitea({ forge: { kind: 'gitea', apiUrl: proxy.url } });

    for (const [index, trouble] of [() => 'drop', () => stack.crash('worker')].entries()) {
      meddle = () => ((meddle = () => false), trouble());
      const run = await api.start('echo ran; echo b > a.txt', { project, gitWorkflow: 'pull_request' });
      expect(await run.finished()).toMatchObject({ status: 'succeeded', pullRequest: { number: index + 1 } });
      expect([await run.output(), (await repo.pullRequests()).length]).toEqual([['ran'], index + 1]);
    }
  });

  test("waits out the forge's rate limit without a slot, and a cancel ends the wait", async () => {
    let seconds = 3600;
    await using proxy = await forgeProxy(
      gitea.url,
      (call) => call.includes('pulls') && seconds > 0 && [429, { 'retry-after': seconds }],
    );
    const { project } = await onGitea({ forge: { kind: 'gitea', apiUrl: proxy.url } });
    const start = () => api.start('echo b > a.txt', { project, gitWorkflow: 'pull_request' });
    const waiting = (run) => until('the wait', async () => (await run.read()).status === 'waiting');

    const cancelled = await start();
    await waiting(cancelled);
    expect((await api.get('/engines')).engines).toMatchObject([{ busySlots: 0 }]);
    expect((await cancelled.texts('notice')).at(-1)).toMatch(/rate limit.*goes on in 1h/);
    await cancelled.cancel();
    expect(await cancelled.finished()).toMatchObject({ status: 'cancelled', changes: { files: 1 } });

    seconds = 16;
    const nodes = `
      work: ${sh('echo b > a.txt', 'next: ship')}
      ship: { kind: end, gitWorkflow: pull_request }`;
    const runs = [await start(), await startWorkflow(api, nodes, { project })];
    await Promise.all(runs.map(waiting));
    seconds = 0;
    for (const run of runs) {
      expect(await run.finished()).toMatchObject({ status: 'succeeded', pullRequest: expect.anything() });
    }
  });

  test('that an expired token stopped is opened later, with the approval that it had', async () => {
    const { repo, project } = await onGitea();
    const run = await startWorkflow(
      api,
      `
      work: ${sh('echo b > a.txt', 'next: test')}
      test: { kind: gate, run: 'true', next: ask }
      ask: { kind: human, next: ship }
      ship: { kind: end, gitWorkflow: pull_request, title: 'For \${{ trigger.actor }}' }`,
      { project },
    );
    await run.at('ask');
    await api.post('/secrets', { name: project.credential.secret, value: 'expired-token' });
    await run.decide('ask', 'approve');
    expect((await run.finished()).failure.code).toBe('publish_failed');

    await api.post('/secrets', { name: project.credential.secret, value: bot.token });
    const again = workflowHandle(api, await api.post(`/runs/${run.id}/publish`));

    const { output, pullRequest, commit } = await again.finished();
    const link = { number: pullRequest.number, url: pullRequest.url };
    expect([output, (await again.node('work')).containerId]).toEqual([{ pullRequest: link }, null]);
    expect(await repo.pullRequests()).toMatchObject([
      {
        title: 'For admin',
        head: { sha: commit },
        body: expect.stringContaining('- `test`: passed\n- `ask`: `admin` chose `approve`'),
      },
    ]);
  });
});

describe('the checks gate', () => {
  const gate = (more = '') => `ci: { kind: gate, checks: true, ${more} }`;

  test('waits out a forge that is down, and times out on a commit without checks', async () => {
    let refusals = 4;
    await using proxy = await forgeProxy(
      gitea.url,
      (call) => call.includes('status') && refusals-- > 0 && 503,
    );
    const { repo, project } = await onGitea({ forge: { kind: 'gitea', apiUrl: proxy.url } });

    await repo.requireChecks(['ci']);
    await repo.status(await repo.head(), 'success');
    expect(await (await startWorkflow(api, `\n  ${gate()}`, { project })).path()).toEqual(['ci:succeeded']);
    await repo.commit({ 'b.txt': 'b' });
    const late = await startWorkflow(api, `\n  ${gate('timeout: 1s')}`, { project });
    expect([await late.path(), (await late.read()).failure.message]).toEqual([
      ['ci:timeout'],
      expect.stringContaining('No check has been reported'),
    ]);
  });

  test('is an error, and no failure for an agent, without a forge or a push', async () => {
    const nodes = `\n  work: ${sh('echo b > a.txt', 'next: ci')}\n  ${gate()}`;
    const runs = [
      await startWorkflow(api, nodes),
      await startWorkflow(api, nodes, await onGitea().then(({ project }) => ({ project }))),
    ];

    expect(await Promise.all(runs.map((run) => run.finished()))).toMatchObject([
      { outcome: 'error', failure: { code: 'forge_error' } },
      { outcome: 'error', failure: { code: 'not_published' } },
    ]);
  });
});

describe('an issue', () => {
  test('needs no prompt in the CLI, which also publishes a finished run', async () => {
    const { repo, project } = await onGitea();
    await repo.issue('The total is wrong');
    const cli = (...args) => stack.cli(args, { env: { RUNTREE_TOKEN: api.token } });

    const started = await cli('run', '--issue', '1', '--project', project.name, '--detach', '--json');
    expect(started.json()).toMatchObject({
      title: 'The total is wrong',
      spec: { prompt: 'Resolve the issue.' },
    });

    const run = await ended(api.start('echo b > a.txt', { project }));
    expect(await cli('publish', run.id.slice(0, 8))).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/Pull request: .*pulls\/2/),
    });
  });

  test('is found and started from the CLI, and reaches a command and expressions as data', async () => {
    const { repo, project } = await onGitea();
    const title = `It's "broken" \`x\` $(touch pwned)`;
    const number = await repo.issue(title, 'Line one\r\nLine two');
    await repo.issue('Something else');
    const cli = (...args) =>
      stack.cli([...args, '--project', project.name], { env: { RUNTREE_TOKEN: api.token } });

    expect((await cli('issues', 'broken')).stdout).toMatch(/#1 .*broken[^#]*$/);
    const started = await cli(
      'run',
      'jq -r .title "$RUNTREE_ISSUE" | tee a.txt',
      '--agent=command',
      '--issue=1',
      '--draft',
    );
    expect(started.stdout).toContain(`${title}\n`);
    expect(started.stdout).toContain(`Pull request: ${(await repo.pullRequests())[0].html_url}`);

    const run = await startWorkflow(
      api,
      `\n  done: { kind: end, status: failed, output: '\${{ issue.body }}' }`,
      {
        project,
        issue: { url: `${gitea.url}/${repo.path}/issues/${number}` },
      },
    );
    expect((await run.finished()).output).toMatch(/^Line one\r?\nLine two$/);
    expect((await commented(repo, number, 2)).body).toContain('The run failed (`ended_as_failed`)');
  });

  test('that does not exist stops the run before its agent, and one kept elsewhere stays a link', async () => {
    const { project } = await onGitea();

    const missing = await ended(api.start('true', { project, issue: { number: 9 } }));
    const foreign = await ended(
      api.start('true', { project, issue: { number: 9, url: 'https://tracker.example/9' } }),
    );

    expect(missing).toMatchObject({
      containerId: null,
      failure: { code: 'forge_error', message: expect.stringContaining('#9') },
    });
    expect(foreign.status).toBe('succeeded');
  });
});
