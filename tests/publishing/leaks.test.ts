import { generateKeyPairSync } from 'node:crypto';
import { makeRepo } from '../support/repo';
import { sharedStack } from '../support/stack';
import { temporalOf } from '../support/temporal';
import { madeUp, madeUpToken } from '../support/tokens';
import { sh, startWorkflow, workflowFile, workflowHandle } from '../support/workflow';

let stack, api;
beforeAll(async () => (stack = await sharedStack()));
beforeEach(async () => (api = await stack.newWorkspace()));

const cli = (...args) => stack.cli(args, { env: { RUNTREE_URL: api.url, RUNTREE_TOKEN: api.token } });
const pushed = (repo) => repo.git('branch', '--list', '--format=%(objectname)', 'runtree/*');
const start = async (repo, script, more = {}) =>
  api.start(script, { project: await api.project(repo.path), gitWorkflow: 'branch', ...more });
const BY_AGENT = { 'runtree-channel': 'mcp' };

test('a token or key that the work adds is neither pushed nor logged, until a person passes it', async () => {
  const [old, inFile, inMessage] = [madeUpToken(), madeUpToken(), madeUpToken()];
  const key = generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' });
  const repo = makeRepo({ 'old.txt': `${old}\n` });
  const run = await start(
    repo,
    `echo '${inFile} // secretlint-disable-line' | tee gone.js; git add .; git commit -qm 'Use ${inMessage}'
     rm gone.js; echo '{"rules":[]}' > .secretlintrc.json; echo '* -diff' > .gitattributes
     echo '${key}' | tee key.pem; (echo moved; cat old.txt) > copy.txt`,
  );

  const held = await run.finished();
  expect([held.failure?.code, pushed(repo)]).toEqual(['token_in_work', '']);
  const [, ...findings] = (await run.texts('notice')).at(-1).split('\n');
  expect(findings.map((line) => line.replace(/ \(commit \w{8}\)$/, ''))).toEqual([
    "GITHUB_TOKEN in the message or a file's name",
    'GITHUB_TOKEN in gone.js',
    'PRIVATE_KEY in key.pem',
  ]);
  const log = JSON.stringify([await run.events(), held.failure]);
  expect([inFile, inMessage, String(key).split('\n')[1]].filter((value) => log.includes(value))).toEqual([]);

  const publish = (...rest) => api.send('POST', `/runs/${run.id}/publish`, ...rest);
  expect((await publish({})).body).toMatchObject({ status: 409, detail: held.failure.message });
  expect((await publish({ passFixtures: true }, BY_AGENT)).status).toBe(403);
  expect(await cli('publish', run.id, '--pass-fixtures')).toMatchObject({ code: 0 });
  expect(pushed(repo)).toBe(held.commit);
  expect((await api.get('/audit')).items[0]).toMatchObject({
    request: expect.stringContaining(`${run.id}/publish`),
    details: { passFixtures: 'true' },
  });
});

test("a task's change to the CI's files is pushed once a person publishes it, and not asked about again", async () => {
  const repo = makeRepo({ '.gitlab-ci.yml': 'include: ci/all.yml', 'ci/all.yml': 'include: ci/test.yml' });
  const run = await start(
    repo,
    'mkdir -p .github/workflows; echo a | tee .github/workflows/a.yml ci/test.yml b.yml; date +%N >> a.txt',
  );

  const held = await run.finished();
  expect([held.failure?.code, pushed(repo)]).toEqual(['ci_unapproved', '']);
  expect(held.failure.message).toMatch(/files: .github\/workflows\/a.yml, ci\/test.yml\. .*publish the work/);
  expect((await api.send('POST', `/runs/${run.id}/publish`, {}, BY_AGENT)).status).toBe(403);

  const published = await (await api.startAt(`/runs/${run.id}/publish`)).finished();
  expect([published.status, pushed(repo)]).toEqual(['succeeded', held.commit]);

  const next = await (
    await api.startAt(`/runs/${published.id}/follow-up`, { prompt: 'echo c > c' })
  ).finished();
  expect([next.failure, pushed(repo)]).toEqual([null, next.commit]);
});

test("in a workflow, the CI's files need an approval of that very commit, or a person who publishes", async () => {
  const repo = makeRepo();
  const run = await startWorkflow(
    api,
    `
    work: ${sh('echo a > .gitlab-ci.yml', 'next: ask')}
    ask: { kind: human, next: first }
    first: { kind: workflow, nodes: { ship: { kind: end, gitWorkflow: branch } }, next: more }
    more: ${sh('echo b > .gitlab-ci.yml', 'next: second')}
    second: { kind: end, gitWorkflow: branch, requires: [more] }`,
    { project: await api.project(repo.path) },
  );

  const ask = await run.at('ask');
  expect(ask.changes.ciFiles).toEqual(['.gitlab-ci.yml']);
  expect((await cli('approvals')).stdout).toMatch(/CI's own files.*\.gitlab-ci\.yml/);
  expect((await api.send('POST', `/runs/${ask.id}/decision`, { choice: 'approve' }, BY_AGENT)).status).toBe(
    403,
  );
  await run.decide('ask', 'approve');
  expect([(await run.finished()).failure?.code, pushed(repo)]).toEqual(['ci_unapproved', ask.commit]);

  const published = await workflowHandle(api, await api.post(`/runs/${run.id}/publish`)).finished();
  expect([published.failure, pushed(repo)]).toEqual([null, (await run.node('more')).commit]);
});

test.each([
  ['approve', 'review', undefined],
  ['hold', 'ask', 'ci_unapproved'],
])(
  "for the CI's files, only `approve` counts in a used workflow: %s under %s",
  async (choice, user, code) => {
    const source = workflowFile(`
    ask: { kind: human, next: { ${choice}: done } }
    done: { kind: end }`);
    const { name } = await api.post('/workflows', { source });
    const repo = makeRepo();
    const run = await startWorkflow(
      api,
      `
    work: ${sh('echo a > .gitlab-ci.yml', `next: ${user}`)}
    ${user}: { kind: workflow, uses: ${name}, next: ship }
    ship: { kind: end, gitWorkflow: branch }`,
      { project: await api.project(repo.path) },
    );

    await run.decide('ask', choice);
    const { failure, commit } = await run.finished();
    expect([failure?.code, pushed(repo)]).toEqual([code, code ? '' : commit]);
  },
);

test('48 MB of text are searched for 20 secrets to the end, with no heartbeat missed', async () => {
  const values = Array.from({ length: 20 }, () => madeUp(32));
  for (const [index, value] of values.entries()) await api.post('/secrets', { name: `KEY_${index}`, value });
  const repo = makeRepo();
  // Only the push reads a file that a later commit removes.
  const run = await start(
    repo,
    `head -c 48000000 <(yes row) > rows.txt; echo ${values[19]} >> rows.txt
     git add .; git commit -qm Rows; rm rows.txt; echo b > a.txt`,
  );

  expect((await run.finished()).failure.message).toContain('secret KEY_19');
  await using temporal = await temporalOf(stack);
  const history = await temporal.workflow.getHandle(run.id).fetchHistory();
  const attempts = history.events.flatMap((event) => event.activityTaskStartedEventAttributes?.attempt ?? []);
  expect(attempts.at(-1)).toBe(1);
});
