import { join } from 'node:path';
import { makeRepo, Repo } from '../support/repo';
import { sharedStack } from '../support/stack';
import { until } from '../support/until';
import { sh, workflowFile } from '../support/workflow';

let stack, api, repo;
beforeAll(async () => (stack = await sharedStack()));
beforeEach(async () => {
  api = await stack.newWorkspace();
  repo = makeRepo();
});

const cli = (...args) => stack.cli(args, { cwd: repo.path, env: { RUNTREE_TOKEN: api.token } });
const fileOf = (source) => join(new Repo().write({ 'flow.yaml': source }).path, 'flow.yaml');

test('validate names the file, line, column and fix, and saves nothing', async () => {
  const file = fileOf('name: typo\nnodes:\n  test:\n    kind: gate\n    rnu: npm test\n');

  expect(await cli('workflow', 'validate', file)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`${file}:5:5: nodes.test.rnu is not a known key. Did you mean "run"?`),
  });
  expect(
    await cli(
      'workflow',
      'validate',
      fileOf(
        workflowFile(
          '\n  a: { kind: workflow, nodes: { b: { kind: end } }, next: { reject: c } }\n  c: { kind: end }',
        ),
      ),
    ),
  ).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/warning: .*:4:\d+: .*is never taken/),
  });
  expect((await api.get('/workflows')).items).toEqual([]);
});

test('a file runs on the checkout, and is steered with approvals, decide and signal, then applied and replayed', async () => {
  const nodes = `
  work: ${sh('echo $TEXT >> a.txt', "env: { TEXT: '${{ inputs.word }} ${{ inputs.count + 1 }}' }, next: review")}
  review: { kind: human, message: "Keep it?\\e[2J", next: deploy }
  deploy: { kind: gate, signal: deployed }`;
  const file = fileOf(workflowFile(nodes, 'inputs: { word: {}, count: { type: integer } }', 'steered'));
  repo.write({ 'a.txt': 'uncommitted\n' });
  expect((await cli('workflow', 'run', file, '-i', 'word=1', '-i', 'count=many')).stderr).toContain(
    'inputs.count: must be of type integer',
  );

  const running = cli('workflow', 'run', file, '-i', 'word=007', '-i', 'count=1');
  const [, run, review] = await until('the question', () =>
    /Started run (\w+)[^]*runtree decide (\w+) <approve\|reject>/.exec(running.printed()),
  );
  expect((await cli('approvals')).stdout).toMatch(
    new RegExp(
      `^steered \\(${run}\\).*\\nreview waits for a decision: Keep it\\?\\n  ! Nothing was verified.*\\n  runtree diff ${review}`,
    ),
  );
  expect((await cli('tree', run)).stdout).toMatch(
    /^steered +waiting.*\n├─ work +succeeded.*\n└─ review +waiting/,
  );
  await cli('signal', run, 'deployed', '{"ok": true}');
  await cli('decide', run, 'approve', '--comment=Fine');

  expect(await running).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/└─ deploy +succeeded[^]*succeeded: 1 file changed/),
  });
  expect((await cli('show', review)).stdout).toMatch(/Decision +approve, by admin\nComment +Fine/);
  expect((await cli('logs', run)).stdout).toContain('review: admin chose approve');
  expect((await cli('runs', '--json')).json().items).toHaveLength(1);
  await cli('apply', run);
  expect(repo.read('a.txt')).toBe('uncommitted\n007 2\n');
  expect((await cli('workflow', 'list')).stdout).toMatch(/steered +1 /);

  const replay = (await cli('replay', run, '--from=review', '--detach', '--json')).json();
  await until('the replay to wait', async () => (await api.get(`/runs/${replay.id}`)).status === 'waiting');
  await cli('decide', replay.id, 'reject');
  expect(await cli('tree', '-f', replay.id)).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/work +succeeded \(reused\)[^]*rejected: review/),
  });
});

test('a saved workflow runs by name on its default project, from any folder', async () => {
  await api.project(repo.path);
  const file = fileOf(workflowFile('\n  test: { kind: gate, run: test -e a.txt }', '', 'check'));

  expect((await cli('workflow', 'save', file, '--project=shop')).stdout).toBe('Saved check as version 1.\n');
  repo = new Repo();

  expect((await cli('workflow', 'run', 'check', '--json')).json()).toMatchObject({
    status: 'succeeded',
    children: [{ nodeId: 'test' }],
  });
});
