import { bash, say, TOKENS, tokens, write } from '../support/model';
import { prepare, setupOf } from './conformance';

const inBackground = (agent, command) => {
  const [name, input] = {
    claude: ['Bash', { run_in_background: true }],
    copilot: ['bash', { mode: 'async', description: 'A job' }],
  }[agent];
  return { toolCalls: [{ name, arguments: JSON.stringify({ command, ...input }) }], usage: tokens(TOKENS) };
};

const serving = (more) => `node -e "const server = http.createServer().listen(3000); ${more}"`;

/** Runs an agent that has one script for its task, and another for when it hears that a command has ended. */
async function runWith(agent, first, later, limits = {}) {
  const script = ({ prompt }) => (/<(task-|system_)notification>/.test(prompt) ? later : first);
  await using bench = await prepare(setupOf(agent), script, { limits: { timeoutSeconds: 90, ...limits } });
  const run = await bench.start('Do it');
  return {
    ...(await run.finished()),
    notices: await run.texts('notice'),
    lastPrompt: bench.model.userText(-1),
  };
}

test.concurrent.each(['claude', 'copilot'])(
  'a server that %s leaves running does not hold its answer',
  async (agent) => {
    const server = inBackground(agent, serving("setInterval(() => console.log('alive'), 500)"));

    const run = await runWith(agent, [server, write('b.txt', 'b'), say('Done')], [say('Resumed')]);

    expect(run).toMatchObject({
      failure: null,
      output: 'Done',
      changes: { files: 1 },
      usage: { calls: 3 },
      notices: [expect.stringContaining('left idle in the background')],
    });
  },
);

test.concurrent('an agent that waits for a job beside its server is resumed when the job ends', async () => {
  const first = [
    inBackground('claude', serving("server.on('request', () => process.exit())")),
    inBackground('claude', 'sleep 13; echo passed > /tmp/verdict'),
    bash('true'),
    say('Waiting'),
  ];

  const run = await runWith('claude', first, [
    bash('cp /tmp/verdict . && curl --noproxy "*" 127.0.0.1:3000 || true'),
    say('It passed'),
  ]);

  expect(run).toMatchObject({ failure: null, output: 'It passed', changes: { files: 1 }, notices: [] });
});

test.concurrent('a command that would outlast the idle limit is stopped, and the agent is told', async () => {
  const first = [inBackground('claude', 'sleep 1000'), write('b.txt', 'b'), say('Done')];

  const run = await runWith('claude', first, [say('Still done')], { idleSeconds: 10 });

  expect(run).toMatchObject({ failure: null, output: 'Still done', changes: { files: 1 } });
  expect(run.lastPrompt).toContain('sleep 1000');
});
