import { combineChecks } from '../../domain/forge/forge';
import { judgeChecks } from '../../domain/workflow/checks';
import { connectForge } from '../../integrations/forges';
import { startWithPeople } from '../support/forges';
import { webServer } from '../support/web-server';

const worlds = {};
beforeAll(async () => {
  for (const kind of ['github', 'gitlab']) worlds[kind] = await startWithPeople(kind);
  worlds.github.fineGrained = Object.assign(await worlds.github.forge.user('fine'), { isFineGrained: true });
});
afterAll(() => Promise.all(Object.values(worlds).map(({ forge }) => forge[Symbol.asyncDispose]())));

/** A pull request whose commit has one check that has passed. */
async function pullRequestOn(kind, account = 'bot', options?) {
  const world = worlds[kind];
  const repo = await world.newRepo(undefined, options);
  const commit = await repo.commit({ 'b.txt': 'b' }, { branch: 'fix', from: 'main' });
  const number = await repo.pullRequest('fix');
  await repo.status(commit, 'success', { name: 'licence' });
  const { apiUrl } = world.forge;
  const forge = connectForge({
    kind,
    apiUrl,
    repository: repo.path,
    token: world[account].token,
    secret: 'T',
  });
  const read = () => forge.readChecks(commit);
  return {
    ...{ repo, commit, number, read, forge },
    state: async () => (await read()).state,
    unmet: async () =>
      (await forge.listRequiredChecks('main', commit, (await read()).checks)).flatMap(({ name, isMet }) =>
        isMet ? [] : name,
      ),
  };
}

describe.each([
  ['github', 'bot'],
  ['github', 'fineGrained'],
  ['gitlab', 'bot'],
])('the CI of %s, read as %s', (kind, account) => {
  const cancelled = ['cancelled', { jobs: { test: 'cancelled', all: 'failure' } }];
  const passed = ['success', { jobs: { test: 'success' }, event: 'pull_request' }];
  const failed = ['failure', { jobs: { test: 'failure' }, event: 'pull_request' }];
  const skipped = ['skipped', { jobs: { test: 'skipped' }, event: 'pull_request' }];

  test.each([
    ['a run that failed without a job', 'failed', [['failure']]],
    ['a run that waits without a job', 'pending', [[kind === 'github' ? 'action_required' : 'created']]],
    ["a push's run that the pull request's cancelled", 'succeeded', [cancelled, passed]],
    ['a cancelled run that began last', 'succeeded', [passed, cancelled]],
    ['a failed run that was made again', 'succeeded', [failed, passed]],
    ['a failed run that was skipped the next time', 'failed', [failed, skipped]],
    [
      "a push's failed run beside the pull request's",
      'failed',
      [['failure', { jobs: { test: 'failure' } }], passed],
    ],
    ['a run that was only cancelled', 'cancelled', [['cancelled', { jobs: { test: 'cancelled' } }]]],
  ])('with %s is %s', async (_, expected, runs) => {
    const { repo, commit, state } = await pullRequestOn(kind, account);
    for (const run of runs) await repo.ciRun(commit, ...run);

    expect(await state()).toBe(expected);
  });
});

describe('GitHub', () => {
  test("gives a job's log up to its last error, without timestamps", async () => {
    const { repo, commit, read } = await pullRequestOn('github');
    const lines = [
      ...Array(20_000).fill('passed'),
      ...['expected 2', '##[error]Process completed with exit code 1.'],
      ...Array(20_000).fill('Post job cleanup.'),
    ];
    await using storage = await webServer('http', () =>
      lines.map((line) => `2026-01-02T03:04:05.1234567Z ${line}\n`).join(''),
    );
    await repo.ciRun(commit, 'failure', { jobs: { test: 'failure' }, log: storage.url });

    expect((await read()).checks.at(-1).log).toMatch(
      /^(passed\n){800,}expected 2\n##\[error\]Process .* 1\.$/,
    );
  });

  test('requires the checks of both the protection and the rulesets of a branch', async () => {
    const { repo, commit, unmet } = await pullRequestOn('github');
    await repo.requireChecks(['licence', 'lint']);
    repo.state.rules.ruleset = ['lint', 'test'];
    expect(await unmet()).toEqual(['lint', 'test']);

    await repo.ciRun(commit, 'success', { jobs: { lint: 'success', test: 'success' } });
    expect(await unmet()).toEqual([]);
  });

  test('requires nothing on a plan that has no rulesets', async () => {
    expect(await (await pullRequestOn('github', 'bot', { isPrivate: true })).unmet()).toEqual([]);
  });
});

describe('GitLab', () => {
  test("says what is wrong with a pipeline's file", async () => {
    const { repo, commit, read } = await pullRequestOn('gitlab');
    await repo.ciRun(commit, 'failure', { errors: 'jobs:test has no script' });

    expect((await read()).checks.at(-1)).toMatchObject({
      state: 'failed',
      description: 'jobs:test has no script',
    });
  });

  test('counts the merged results pipeline of this commit, and not that of the one before', async () => {
    const { repo, commit, number, read, state } = await pullRequestOn('gitlab');
    const before = repo.state.git.git('commit-tree', `${commit}^{tree}`, '-p', 'main', '-m', 'Earlier');
    await repo.ciRun(before, 'failure', { jobs: { test: 'failure' }, merging: number });
    expect(await state()).toBe('succeeded');

    await repo.ciRun(commit, 'failure', { jobs: { test: 'failure' }, merging: number });
    expect((await read()).checks).toMatchObject([{ name: 'licence' }, { name: 'test', state: 'failed' }]);
  });

  test("takes Runtree's status for no pipeline, and adds it to the one that a merge request has", async () => {
    const { repo, commit, forge, state, unmet } = await pullRequestOn('gitlab');
    const post = (passed) => forge.postStatus({ commit, branch: 'fix', passed, description: '', url: '' });
    repo.state.rules.pipeline = true;
    await post(true);
    expect(await unmet()).toEqual(['pipeline']);

    repo.state.runs = [];
    await repo.ciRun(commit, 'success', { jobs: { test: 'success' }, event: 'pull_request' });
    await post(false);
    expect([repo.state.runs, await state()]).toMatchObject([[{ state: 'failure' }], 'succeeded']);
  });

  test('requires a pipeline that was not skipped, and its external status checks', async () => {
    const { repo, commit, unmet } = await pullRequestOn('gitlab');
    Object.assign(repo.state.rules, { pipeline: true, statusChecks: { audit: 'pending', scan: 'passed' } });
    await repo.ciRun(commit, 'skipped');
    expect(await unmet()).toEqual(['pipeline', 'audit']);

    await repo.ciRun(commit, 'success', { jobs: { test: 'success' } });
    expect(await unmet()).toEqual(['audit']);
  });
});

describe('the gate, when the only check so far has passed', () => {
  const lint = { name: 'CI / lint (pull_request)', state: 'succeeded', url: null, description: '' };
  const named = { name: lint.name, isNamed: true, isMet: true };

  test.each([
    ['nothing is known', {}, 30],
    ['the forge requires just that one', { required: [named], usual: ['deploy'] }, 5],
    ['the forge requires a pattern', { required: [{ ...named, isNamed: false }] }, 30],
    ['the base had the same', { usual: ['CI / lint (push)'] }, 30],
    ['the base had another', { usual: ['CI / lint (push)', 'test'] }, 300],
    [
      'the forge requires another',
      { required: [named, { ...named, name: 'test', isMet: false }] },
      undefined,
    ],
  ])('waits its time if %s', (_, expected, seconds) => {
    const passesAfter = (quiet) =>
      judgeChecks(
        combineChecks([lint]),
        { elapsedMs: quiet * 1000, steadyMs: quiet * 1000, timeoutMs: 3_600_000 },
        { required: [], usual: [], ...expected },
      ).outcome === 'succeeded';

    expect([0, 4, 5, 29, 30, 299, 300, 3600].find(passesAfter)).toBe(seconds);
  });
});
