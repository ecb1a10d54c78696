import { bash, say, scriptedModel } from '../support/model';
import { makeRepo } from '../support/repo';
import { sharedStack } from '../support/stack';
import { pathOf, sh, startWorkflow, workflowHandle } from '../support/workflow';

let stack, api;
beforeAll(async () => (stack = await sharedStack()));
beforeEach(async () => (api = await stack.newWorkspace()));

const fan = (branches, more = '') => `
  fan:
    kind: workflow
    parallel: { ${Object.entries(branches).map(([name, node]) => `${name}: ${node}`)} }
    ${more}`;
const titlesOf = async (run, nodeId) =>
  (await run.runsOf(nodeId)).map(({ title, outcome }) => `${title}: ${outcome}`);

/** Red where both files are there. */
const NOT_BOTH = `verify: 'if test -e x.txt -a -e y.txt; then echo x and y are both there; exit 1; fi'`;

describe('needs', () => {
  test('start a branch on top of others, give each one commit, and are followed by a replay', async () => {
    const repo = makeRepo({ '.gitattributes': '*.bin filter=lfs -text\n' });
    const run = await startWorkflow(
      api,
      `${fan(
        {
          both: sh('cat one.txt two.bin; echo both > one.txt', 'needs: [one, two], title: Join them'),
          one: sh('echo one > one.txt'),
          two: sh('echo two > two.bin'),
        },
        'next: log',
      )}
  log: ${sh('cat one.txt two.bin; git cat-file blob HEAD:two.bin | wc -l; git log -3 --format=%s')}`,
      { project: await api.project(repo.path), title: 'Work' },
    );

    expect(await run.path()).toEqual(['fan:succeeded', 'log:unchanged']);
    expect(await run.outputOf('both')).toEqual(['one', 'two']);
    expect(await run.outputOf('log')).toEqual(['both', 'two', '3', 'Join them', 'Work: two', 'Work: one']);

    const replay = await run.replay({ fromRunId: (await run.node('one')).id });
    await replay.finished();
    const { children } = await replay.node('fan');
    expect(children.filter((each) => each.reusedFromRunId).map(({ nodeId }) => nodeId)).toEqual(['two']);
    expect(await replay.outputOf('log')).toEqual(await run.outputOf('log'));
  });

  test('keep a branch from running if one fails, and a follow-up goes on with all its work', async () => {
    const run = await startWorkflow(
      api,
      fan({ one: sh('echo half > half.txt; exit 1'), two: sh('cat half.txt rest.txt', 'needs: [one]') }),
    );

    expect((await run.finished()).failure.message).toMatch(
      /1 of 2 branches .* Not run, for want of .*: two\./s,
    );
    expect(pathOf(await run.node('fan'))).toEqual(['one:failed']);

    const next = workflowHandle(
      api,
      await api.post(`/runs/${run.id}/follow-up`, { prompt: 'echo rest > rest.txt' }),
    );
    expect(await next.finished()).toMatchObject({ status: 'succeeded', changes: { files: 2 } });
    expect(await next.outputOf('two')).toEqual(['half', 'rest']);
  });
});

describe('verify', () => {
  test('sends a culprit back to its conversation with the log, and counts as a gate', async () => {
    await using model = await scriptedModel(api, ({ prompt }) => [
      bash(prompt.includes('x and y are both there') ? 'git mv y.txt z.txt' : 'touch y.txt'),
      say('Done'),
    ]);
    const y = '{ kind: workflow, nodes: { write: { kind: agent, prompt: Write y } } }';
    const run = await startWorkflow(api, fan({ x: sh('touch x.txt'), y }, NOT_BOTH));
    await run.at('together.verify', 'failed');

    expect(await run.finished()).toMatchObject({ status: 'succeeded' });
    const [first, second] = await run.runsOf('write');
    expect(second).toMatchObject({ followUpOfRunId: first.id, input: { sentBack: { cause: 'together' } } });
    expect((await run.diff()).toString().match(/(?<= b\/).+/g)).toEqual(['x.txt', 'z.txt']);
    expect(await api.get(`/runs/${run.id}/receipt`)).toMatchObject({
      verdict: 'verified',
      gates: [{ name: 'Verify the branches together', verdict: 'passed' }],
    });
  });

  test('sends a clash back with its markers, and leaves no commit behind once the run is deleted', async () => {
    await using model = await scriptedModel(api, ({ prompt }) => [
      bash(prompt.includes('conflict marker') ? "sed -i -E '/^(<{7}|={7}|>{7})/d' a.txt" : 'echo b > a.txt'),
      say('Done'),
    ]);
    const repo = makeRepo();
    const project = await api.project(repo.path);
    const branches = { x: sh('echo x > a.txt'), b: '{ kind: agent, prompt: Write b }' };
    const run = await startWorkflow(api, fan(branches, 'verify: grep b a.txt'), { project });
    await run.at('together.combine', 'succeeded');

    expect(await run.finished()).toMatchObject({ status: 'succeeded' });
    const [first, second] = await run.runsOf('b');
    expect(second).toMatchObject({
      followUpOfRunId: first.id,
      input: { sentBack: { conflicts: ['a.txt'] } },
    });
    expect(repo.patched(await run.diff()).read('a.txt')).toBe('x\nb\n');

    expect((await api.send('DELETE', `/runs/${run.id}`)).status).toBe(200);
    expect(await stack.sql('SELECT commit FROM work WHERE project_id = $1', [project.id])).toEqual([]);
  });

  test('mends a clash and a culprit in one group, and keeps the work of every script in a branch', async () => {
    const scripts = `{ kind: workflow, parallel: {
      one: ${sh('echo one >> a.txt')}, two: ${sh('echo two >> b.txt')} } }`;
    const branches = { x: sh('echo x > a.txt; touch x.txt'), scripts, y: sh('test -e x.txt || touch y.txt') };
    const repo = makeRepo();
    const run = await startWorkflow(api, fan(branches, NOT_BOTH), { project: await api.project(repo.path) });
    await run.at('together.combine', 'succeeded');
    await run.at('together.verify', 'failed');

    expect(await run.finished()).toMatchObject({ status: 'succeeded', changes: { files: 3 } });
    const patched = repo.patched(await run.diff());
    expect([patched.read('a.txt'), patched.read('b.txt')]).toEqual(['x\none\n', 'two\n']);
  });

  test('runs once where nothing is at fault, and again if the work changes before an end', async () => {
    const run = await startWorkflow(
      api,
      `
      fan:
        kind: workflow
        each: [v, w, x]
        nodes: { write: ${sh('touch $NAME.txt', "env: { NAME: '${{ item }}' }")} }
        ${NOT_BOTH}
        next: spoil
      spoil: ${sh('touch y.txt', 'next: ask')}
      ask: { kind: human, next: done }
      done: { kind: end, gitWorkflow: branch }`,
    );

    expect(await run.path()).toEqual(['fan:succeeded', 'spoil:succeeded', 'fan/together.verify:failed']);
    expect(pathOf(await run.node('fan')).slice(3)).toEqual([
      'together.combine:succeeded',
      'together.verify:succeeded',
    ]);
  });

  test('fails by the name of a branch that does not mend its fault', async () => {
    const run = await startWorkflow(api, fan({ x: sh('touch x.txt'), y: sh('touch y.txt') }, NOT_BOTH));

    expect(await run.finished()).toMatchObject({
      changes: { files: 0 },
      failure: { message: expect.stringMatching(/The branch y still fails .* sent back 2 times/) },
    });
    expect([(await run.runsOf('x')).length, (await run.runsOf('y')).length]).toEqual([1, 3]);
    expect(await titlesOf(run, 'together.prefix')).toContain('Verify up to x: succeeded');
  });

  test('blames no branch for what was red before it', async () => {
    const run = await startWorkflow(api, fan({ x: sh('touch x.txt') }, 'verify: { lint: exit 1 }'));

    expect((await run.finished()).failure.message).toMatch(/and so does the commit that they began on/);
    expect(await run.runsOf('x')).toHaveLength(1);
  });
});
