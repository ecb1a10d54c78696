import { PassThrough } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import { modelCallGate, watchModelCalls } from '../../images/runner/model-calls';

/** Plays one connection, where each exchange is what the program sends and what it gets. */
async function play(exchanges, isAdmitted = true) {
  const seen = { calls: 0, answers: 0, passed: [] };
  watchModelCalls({
    hosts: ['chatgpt.com', '*.githubcopilot.com'],
    admit: async () => (seen.calls++, isAdmitted),
    answered: () => seen.answers++,
  });
  const gateway = new PassThrough();
  const gate = modelCallGate(gateway).on('data', (chunk) => seen.passed.push(chunk.toString()));
  for (const [sent, received] of exchanges) {
    gate.write(sent);
    await setImmediate();
    gateway.write(received);
    await setImmediate();
  }
  return seen;
}

const CALL = 'POST /model/v1/messages HTTP/1.1\r\n\r\n{}';
const OK = 'HTTP/1.1 200 OK\r\n\r\n';
const tunnelTo = (host) => [
  [`CONNECT ${host}:443 HTTP/1.1\r\n\r\n`, OK],
  ['encrypted', 'encrypted too'],
];

test('a call counts as answered only if the model accepts it', async () => {
  const exchanges = [
    [CALL, 'HTTP/1.1 400 Bad Request\r\n\r\n'],
    [CALL, OK],
  ];

  expect(await play(exchanges)).toEqual({ calls: 2, answers: 1, passed: [CALL, CALL] });
});

test.each(['chatgpt.com', 'api.business.githubcopilot.com'])(
  "a subscription's data for %s is a call",
  async (host) => {
    expect(await play(tunnelTo(host))).toMatchObject({ calls: 1, answers: 1 });
    expect((await play(tunnelTo(host), false)).passed).not.toContain('encrypted');
  },
);

test('other traffic passes while calls are held', async () => {
  const post = 'POST http://example.com/model/v1 HTTP/1.1\r\n\r\n';

  expect(await play([[post, OK]], false)).toEqual({ calls: 0, answers: 0, passed: [post] });
  expect((await play(tunnelTo('example.com'), false)).passed).toContain('encrypted');
  expect((await play([[CALL, '']], false)).passed).toEqual([]);
});
