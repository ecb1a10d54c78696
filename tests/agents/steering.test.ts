// Talking with Claude Code, and the rules that are the same for every agent. talking.test.ts has the other CLIs.
import { bash, read, say, write } from '../support/model';
import { Stack } from '../support/stack';
import { until } from '../support/until';
import { setupOf } from './conformance';
import {
  asksAndGetsStuck,
  during,
  keepsMessagesFromSubagents,
  readsMessages,
  SERVER,
  startTalking,
  tell,
} from './talking';

const stack = new Stack();
const claude = { ...setupOf('claude'), stack };

beforeAll(() => stack.up());
afterAll(() => stack.destroy());

test('an agent reads each message once, at its next model call, and loses nothing', () =>
  readsMessages(claude));

test('an agent asks, goes on with the answer, may poll, and is warned and ended when stuck', () =>
  asksAndGetsStuck(claude));

test('an agent lets a subagent finish, and reads a message itself', () => keepsMessagesFromSubagents(claude));

test('an agent that may not ask goes on, and gives up with its work kept and its reason redacted', async () => {
  const giveUp = (request) => bash(`runtree give-up "No licence for ${request.key}"`)(request);
  await using talk = await startTalking(
    claude,
    [write('half.txt', 'half'), bash('runtree ask "Which?"'), giveUp],
    { limits: { questions: 0 } },
  );

  const { failure, changes, usage } = await talk.run.finished();

  expect({ failure, changes, usage }).toMatchObject({
    failure: { code: 'gave_up', message: expect.stringContaining('The agent gave up: No licence for') },
    changes: { files: 1 },
    usage: { calls: 3 },
  });
  expect(talk.countsOf('may ask no more questions')).toEqual([0, 0, 1]);
  expect(JSON.stringify([failure, await talk.run.events()])).not.toContain(talk.model.key);
});

test('a script cannot ask, and ends where it gives up, with its work kept', async () => {
  const script = 'echo half > half.txt; runtree ask "Which?" || runtree give-up "No licence"; touch more.txt';
  const run = await (await stack.newWorkspace()).start(script);

  expect(await run.finished()).toMatchObject({
    failure: { code: 'gave_up', message: expect.stringMatching(/^The script gave up: No licence.*restart/s) },
    changes: { files: 1 },
  });
  expect(await run.output()).toContainEqual(expect.stringContaining('A script cannot ask'));
});

test('a message that is too long for a hook can be read whole', async () => {
  const text = `Begin <b> ${'word '.repeat(3000)}the very end`;
  await using talk = await startTalking(claude, [
    during(bash('true'), text),
    () => bash(/with: (cat [\w./-]+)/.exec(talk.model.calls[1].body)[1])({ tools: ['Bash'] }),
    say('Done'),
  ]);

  await talk.run.finished();

  expect([talk.countsOf('Begin <b>')[1], talk.countsOf(text)]).toEqual([1, [0, 0, 1]]);
});

test('Copilot is shown a message while its calls keep failing, and gets it for good afterwards', async () => {
  const steps = [during(read('a'), 'Use figs'), read('b'), read('c'), bash('true'), say('Done')];
  await using talk = await startTalking({ ...setupOf('copilot'), stack }, steps);

  await talk.run.finished();

  expect(talk.countsOf('Use figs')).toEqual([0, 0, 1, 1, 2]);
});

test('an agent is left alone while its equal calls change or commit files, or it waits for a quiet build', async () => {
  await using talk = await startTalking(claude, [
    ...Array(11).fill(bash('echo more >> notes.txt')),
    ...Array(11).fill(bash('echo more >> notes.txt; git add .; git commit -qm More')),
    bash('setsid sleep 1000 > /dev/null 2>&1 &'),
    ...Array(11).fill(bash('test -e built || echo "Not yet"')),
    say('Done'),
  ]);

  expect(await talk.run.finished()).toMatchObject({ failure: null, output: 'Done' });
  expect(await talk.run.texts('notice')).toEqual([]);
});

test('with no worker and a restarted gateway, a message is read once and a stuck agent is ended', async () => {
  const loseTheWorker = async (request) => {
    await tell(request.run, 'Use grapes');
    process.kill(stack.pid('worker'), 'SIGSTOP');
    return bash(`touch ~/began; until [ -e /tmp/resume ]; do sleep 0.05; done`)(request);
  };
  const cycle = [bash('npm test; date >> tries.log'), read('missing.txt')];
  await using talk = await startTalking(claude, [
    bash(SERVER),
    loseTheWorker,
    ...Array(20).fill(cycle).flat(),
  ]);
  const { run, countsOf } = talk;
  run.container = await run.findContainer();
  await until('the call to begin', async () =>
    (await run.container.infoArchive({ path: '/work/home/began' })).resume(),
  );

  await stack.gateway.restart({ t: 0 });
  await run.resume();
  await run.container.wait();
  expect(await talk.messages()).toMatchObject([{ status: 'unread' }]);
  await stack.crash('worker');

  expect((await run.finished()).failure).toMatchObject({
    code: 'stuck',
    message: expect.stringContaining('with the same results: `npm test; date >> tries.log`, Read.'),
  });
  expect(await talk.messages()).toMatchObject([{ status: 'read' }]);
  expect(countsOf('Use grapes')).toEqual([0, 0, ...Array(18).fill(1)]);
  expect(await run.texts('notice')).toEqual([expect.stringContaining('You seem to be stuck')]);
});
