import { EventSourceParserStream } from 'eventsource-parser/stream';
import { PAUSE } from '../support/api';
import { bash, say, scriptedModel } from '../support/model';
import { sharedStack } from '../support/stack';

let api;
beforeAll(async () => (api = await (await sharedStack()).newWorkspace()));

async function openStream(run, headers = {}, query = '') {
  const response = await fetch(`${api.url}/api/v1/runs/${run.id}/events/stream${query}`, {
    headers: { authorization: `Bearer ${api.token}`, ...headers },
  });
  expect(response.headers.get('content-type')).toBe('text/event-stream');
  return response.body.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream());
}

test('the stream is live, resumes after Last-Event-ID without gap or repeat, and ends with the run', async () => {
  const run = await api.start(`echo 'data: one'; ${PAUSE}; seq 5000`);
  const messages = [];
  for await (const message of await openStream(run)) {
    messages.push(message);
    if (JSON.parse(message.data).text === 'paused') break;
  }
  expect((await api.send('GET', `/runs/${run.id}/diff`)).status).toBe(409);

  const resumed = await openStream(run, { 'Last-Event-ID': messages.at(-1).id });
  await (await run.paused()).resume();
  for await (const message of resumed) messages.push(message);

  expect(messages.pop()).toMatchObject({ event: 'end', data: '{"status":"succeeded"}' });
  expect(messages.map(({ data }) => JSON.parse(data))).toEqual(await run.events());
});

test('each verbosity adds to the one before, in pages and in the stream', async () => {
  await using model = await scriptedModel(api, [bash('echo b > a.txt'), say('Done')]);
  const run = await api.start('Edit', { agent: 'claude' });
  await run.finished();
  const eventsAt = (verbosity) => api.all(`/runs/${run.id}/events?limit=2&verbosity=${verbosity}`);
  const typesAt = async (verbosity) =>
    [...new Set((await eventsAt(verbosity)).map(({ type }) => type))].sort();

  expect(model.requests).toHaveLength(2);
  expect(await typesAt('quiet')).toEqual(['result', 'status']);
  expect(await typesAt('normal')).toEqual(['changes', 'message', 'result', 'status', 'tool_call']);
  expect(await typesAt('verbose')).toEqual([
    'changes',
    'exit',
    'message',
    'result',
    'status',
    'tool_call',
    'tool_result',
    'usage',
  ]);
  expect(await typesAt('debug')).toContain('lifecycle');

  const streamed = [];
  for await (const { id, data } of await openStream(run, {}, '?verbosity=quiet')) {
    if (id) streamed.push(JSON.parse(data));
  }
  expect(streamed).toEqual(await eventsAt('quiet'));
});
