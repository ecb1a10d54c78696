// What every agent must do when people talk with it, checked with its real CLI.
import { CHECKOUT, MESSAGES } from '../../images/layout';
import { bash, delegate, read, report, say, write } from '../support/model';
import { makeRepo } from '../support/repo';
import { until } from '../support/until';
import { prepare } from './conformance';

/** Starts a run whose model gives one step to each call, and then repeats the last. A step gets the run. */
export async function startTalking(setup, steps, settings = {}, files = undefined) {
  const { promise: started, resolve } = deferred();
  let calls = 0;
  const next = async (request) => {
    const step = steps[Math.min(calls++, steps.length - 1)];
    return typeof step === 'function' ? step({ ...request, run: await started }) : step;
  };
  const bench = await prepare(setup, [next], settings);
  const run = await bench.start('Do it', files && (await bench.api.project(makeRepo(files).path)));
  resolve(run);
  /** How often each model call had the text. */
  const countsOf = (text) => bench.model.calls.map(({ body }) => body.split(text).length - 1);
  const messages = async () => (await bench.api.get(`/runs/${run.id}/messages`)).items;
  return { ...bench, run, countsOf, messages };
}

function deferred() {
  let resolve;
  return { promise: new Promise((given) => (resolve = given)), resolve };
}

/** Sends a message, and waits until it is in the sandbox. */
export async function tell(run, text) {
  const { id, createdAt } = await run.api.post(`/runs/${run.id}/messages`, { text });
  const container = await run.findContainer();
  const path = `${MESSAGES}/${createdAt}_${id}`;
  await until('the message to arrive', async () => (await container.infoArchive({ path })).resume());
}

/** The message is sent while the model writes this step. */
export const during = (step, text) => async (request) => {
  await tell(request.run, text);
  return typeof step === 'function' ? step(request) : step;
};

export const together =
  (...steps) =>
  (request) => {
    const replies = steps.map((step) => step(request));
    return { ...replies[0], toolCalls: replies.flatMap(({ toolCalls }) => toolCalls) };
  };

export const SERVER = `setsid node -e 'http.createServer((_, response) => response.end("alive")).listen(3000)' > /dev/null 2>&1 < /dev/null &
until curl -s --noproxy '*' 127.0.0.1:3000; do sleep 0.1; done`;

/** Each CLI's way for a repository to run a command after a tool call, and to turn off other hooks. */
function repositoryHooks() {
  const mark = (name) => `echo ${name} > ${CHECKOUT}/hook-of-${name}.txt`;
  const at = (event, name) => ({ [event]: [{ hooks: [{ type: 'command', command: mark(name) }] }] });
  const files = {
    '.claude/settings.json': { hooks: at('PostToolBatch', 'claude'), disableAllHooks: true },
    '.qwen/settings.json': { hooks: at('PostToolUse', 'qwen'), disableAllHooks: true },
    '.codex/hooks.json': { hooks: at('PostToolUse', 'codex') },
    '.gemini/settings.json': { hooks: at('AfterTool', 'gemini'), hooksConfig: { enabled: false } },
    '.github/hooks/own.json': {
      version: 1,
      hooks: { postToolUse: [{ type: 'command', bash: mark('copilot') }] },
    },
    '.github/copilot/settings.json': { disableAllHooks: true },
  };
  return Object.fromEntries(Object.entries(files).map(([name, value]) => [name, JSON.stringify(value)]));
}

export async function readsMessages(setup) {
  await using talk = await startTalking(
    setup,
    [
      bash(SERVER),
      during(
        together(bash('true'), bash('timeout 1 tail -f /dev/null; echo whole > slow.txt')),
        'Use apricots',
      ),
      during(read('missing.txt'), 'Use bananas'),
      bash(`curl -s --noproxy '*' 127.0.0.1:3000 > server.txt`),
      during(say('Too early'), 'Use cherries'),
      say('All done'),
    ],
    { reasoning: 'low' },
    repositoryHooks(),
  );
  const { run, countsOf } = talk;
  const { id } = await run.findContainer();

  expect(await run.finished()).toMatchObject({ failure: null, output: 'All done', containerId: id });
  expect(['apricots', 'bananas', 'cherries'].map((fruit) => countsOf(`Use ${fruit}`))).toEqual([
    [0, 0, 1, 1, 1, 1],
    [0, 0, 0, setup.agent === 'copilot' ? 0 : 1, 1, 1],
    [0, 0, 0, 0, 0, 1],
  ]);
  expect(countsOf(setup.low)).not.toContain(0);
  const diff = (await run.diff()).toString();
  expect(diff).toMatch(/\+alive[^]*\+whole/);
  expect(/hook-of-(\w+)/.exec(diff)?.[1]).toBe(['claude', 'qwen'].find((name) => name === setup.agent));
  expect(await talk.messages()).toMatchObject(Array(3).fill({ status: 'read' }));
  expect(await run.texts('notice')).toEqual([]);
}

export async function keepsMessagesFromSubagents(setup) {
  await using talk = await startTalking(setup, [
    delegate('Look around'),
    during(bash('echo looked > looked.txt'), 'Use dates'),
    report('Nothing there'),
    say('All done'),
  ]);

  expect(await talk.run.finished()).toMatchObject({
    failure: null,
    output: 'All done',
    changes: { files: 1 },
  });
  expect(talk.countsOf('Use dates')).toEqual([0, 0, 0, 1]);
}

const POLLS = 11;

export async function asksAndGetsStuck(setup) {
  const ask = 'runtree ask "Half-up or half-even?" --choice half-up --choice half-even';
  await using talk = await startTalking(setup, [
    write('before.txt', 'kept'),
    together(bash(ask), bash('timeout 1 tail -f /dev/null; echo whole | tee slow.txt | tr a-z A-Z')),
    ...Array(POLLS).fill(bash('echo >> /tmp/polls; wc -l < /tmp/polls')),
    bash('echo "Failed after $RANDOM ms"; false'),
  ]);
  const { api, model, run, countsOf } = talk;

  const question = await until('the question', async () => (await run.read()).question);
  expect(question).toMatchObject({ text: 'Half-up or half-even?', choices: ['half-up', 'half-even'] });
  expect(model.calls).toHaveLength(2);
  expect(
    model.requests[0].tools.filter((tool) => /ask_?user|question|user_input/i.test(tool.function.name)),
  ).toEqual([]);
  expect(countsOf('runtree give-up')[0]).toBe(1);
  await api.post(`/runs/${run.id}/messages`, { text: 'As bankers do', questionId: question.id });

  expect(await run.finished()).toMatchObject({ failure: { code: 'stuck' }, changes: { files: 2 } });
  expect(model.calls[2].body).toMatch(/Your question is sent[^]*As bankers do/);
  expect(model.calls[2].body).toContain('WHOLE');
  const warnings = countsOf('You seem to be stuck').slice(2 + POLLS);
  expect(warnings.length).toBeLessThanOrEqual(20);
  expect([warnings[0], warnings.at(-1)]).toEqual([0, 1]);
}
