import { fakeTelegram, receiver } from '../support/channels';
import { Stack } from '../support/stack';
import { until } from '../support/until';
import { startWorkflow } from '../support/workflow';

const stack = new Stack();
let api;
beforeAll(() => stack.up());
afterAll(() => stack.destroy());
beforeEach(async () => (api = await stack.newWorkspace()));
afterEach(() => stack.sql('DELETE FROM channels'));

const addSlack = ({ url }) =>
  api.post('/channels', { name: url, kind: 'slack', events: ['run_finished'], credentials: { url } });
const finishRun = async () => (await startWorkflow(api, '\n  done: { kind: end }')).finished();
const logOf = async ({ id }) => (await api.get(`/channels/${id}/notifications`)).items;

/** Never answers its first call. */
async function stuckReceiver() {
  let calls = 0;
  const hook = await receiver(() => (++calls === 1 ? new Promise(() => {}) : [200, 'ok']));
  return Object.assign(hook, { isStuck: () => calls > 0 });
}

test('a slow channel holds up no other, and a killed worker loses no message', async () => {
  await using slow = await stuckReceiver();
  await using quick = await receiver();
  const channel = await addSlack(slow);
  await addSlack(quick);

  const runs = [await finishRun(), await finishRun()];
  await quick.got(2);
  expect([slow.isStuck(), slow.calls]).toEqual([true, []]);
  await stack.crash('worker');

  expect((await slow.got(2)).map(({ raw }) => runs.findIndex(({ id }) => raw.includes(id)))).toEqual([0, 1]);
  expect((await logOf(channel)).map(({ attempts }) => attempts)).toEqual([1, 2]);
});

test("another worker takes over a frozen worker's job, and the work that only one may do", async () => {
  await using telegram = await fakeTelegram();
  await using slow = await stuckReceiver();
  await api.post('/channels', { name: 'bot', ...telegram.channel() });
  await telegram.say(1, '/help');
  await addSlack(slow);
  await finishRun();
  await until('the first attempt', slow.isStuck);

  const frozen = stack.pid('worker');
  process.kill(frozen, 'SIGSTOP');
  try {
    await using _ = stack.startWorker();
    expect(await slow.got(1)).toHaveLength(1);
    expect((await telegram.say(1, '/help')).text).toMatch(/^Runtree/);
  } finally {
    process.kill(frozen, 'SIGCONT');
  }
});

test('a disabled channel keeps its messages, and a deleted one leaves no job', async () => {
  await using down = await receiver(() => [503, '']);
  await using other = await receiver();
  const channel = await addSlack(down);
  await finishRun();
  await until('a failed attempt', () => down.calls.length);
  await api.patch(`/channels/${channel.id}`, { enabled: false });
  const makeDue = 'UPDATE jobs SET due_at = now() WHERE owner_id = $1 AND claimed_until IS NULL RETURNING id';
  await until('the attempt to end', async () => (await stack.sql(makeDue, [channel.id])).length);
  const kept = await logOf(channel);

  await addSlack(other);
  await finishRun();
  await other.got(1);
  expect(kept).toMatchObject([{ status: 'pending', dueAt: expect.any(String) }]);
  expect(await logOf(channel)).toEqual(kept);

  await api.send('DELETE', `/channels/${channel.id}`);
  await until('an empty queue', async () => (await stack.sql('TABLE jobs')).length === 0);
});
