import { DEFAULT_IMAGE } from '../../activities/containers/image';
import { alteredImage } from '../support/image';
import { say, scriptedModel } from '../support/model';
import { makeRepo } from '../support/repo';
import { sharedStack } from '../support/stack';

let stack, api;
beforeAll(async () => {
  stack = await sharedStack();
  api = await stack.newWorkspace();
});

const startIn = async (files, settings, script, task = {}) =>
  api.start(script, { project: await api.project(makeRepo(files).path, settings), ...task });

test('a run records its image, and the file that chose it', async () => {
  const run = await startIn({ 'web/package.json': '{}', 'vendor/lib/go.mod': '' }, {}, 'true');

  const imageReason = 'found web/package.json (Node.js)';
  expect(await run.finished()).toMatchObject({ status: 'succeeded', image: DEFAULT_IMAGE, imageReason });
  expect(await run.texts('lifecycle')).toContain(`Using the image ${DEFAULT_IMAGE}: ${imageReason}`);
});

test("a project's own image and setup, as saved on Windows, come before the work and stay out of it", async () => {
  const image = await alteredImage('echo ours > /opt/tool');
  const setup = '\uFEFFcp /opt/tool "built [1].txt"\r\necho set up\r\n';

  const run = await startIn({ 'go.mod': '' }, { image, setup }, 'cp built* work.txt; cat work.txt');

  expect(await run.output()).toEqual(['set up', 'ours']);
  expect(await run.read()).toMatchObject({
    image,
    imageReason: 'the project names it',
    changes: { files: 1 },
  });
  expect(await run.texts('notice')).toEqual([
    'The setup starts: cp /opt/tool "built [1].txt"; echo set up',
    expect.stringMatching(/^The setup took [\d.]+ s\.$/),
    expect.stringMatching(/out of the diff: built \[1\].txt$/),
  ]);
});

test('a new file beside those that a setup made is kept, unless it is among installed packages', async () => {
  const setup = 'mkdir -p config node_modules/a; touch config/local.env node_modules/a/index.js';

  const run = await startIn(undefined, { setup }, 'touch config/app.json node_modules/b.js');

  await run.finished();
  expect((await run.diff()).toString().match(/(?<=^diff --git a\/)\S+/gm)).toEqual(['config/app.json']);
});

test('a new file in a large folder that a setup made is left aside', async () => {
  const script = 'echo mine > gen/mine.ts; touch gen/1.ts gen/debug.log';

  const run = await startIn({ '.gitignore': '*.log' }, { setup: 'mkdir gen; touch gen/{1..201}.ts' }, script);

  const { id, message } = await run.finished();
  expect(message).toBe("Work was left aside in the setup's folder gen/.");
  const patch = (await api.get(`/runs/${id}/diff?aside=1`)).toString();
  expect(patch.match(/(?<=^diff --git a\/)\S+/gm)).toEqual(['gen/mine.ts']);
});

test("a setup stops at its first failing line, and the run's command never starts", async () => {
  const run = await startIn(
    undefined,
    { setup: 'echo no such package >&2\n(exit 3) | cat\necho on' },
    'echo work',
  );

  expect(await run.output()).toEqual(['no such package']);
  expect(await run.read()).toMatchObject({
    outcome: 'error',
    failure: { code: 'setup_failed', message: expect.stringContaining('The setup exited with code 3.') },
  });
});

test('an agent starts though the default setup fails, since it may be there to mend the lockfile', async () => {
  await using model = await scriptedModel(api, [say('Done')]);
  const files = { 'package.json': '{}', 'package-lock.json': '<<<<<<<' };

  const run = await startIn(files, {}, 'Mend the lockfile', { agent: 'claude' });

  expect((await run.finished()).status).toBe('succeeded');
  expect(await run.texts('notice')).toContainEqual(expect.stringContaining('The run goes on without it'));
  expect(model.userText()).toContain('Mend the lockfile');
});

test('openclaude, in an image built without it, says how to include it', async () => {
  await using model = await scriptedModel(api, [say('Never asked')], { secret: 'OPENAI_API_KEY' });

  const run = await api.start('Hello', { agent: 'openclaude', model: 'gpt-5' });

  expect((await run.finished()).failure).toEqual({
    code: 'image_unusable',
    message: expect.stringMatching(/has no openclaude.*set RUNTREE_OPENCLAUDE_VERSION/),
    nextSteps: [expect.objectContaining({ of: 'project', field: 'image' })],
  });
  expect(model.requests).toEqual([]);
});
