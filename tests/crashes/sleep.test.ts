import { PAUSE } from '../support/api';
import { Stack } from '../support/stack';
import { until } from '../support/until';

const LIMIT_SECONDS = 15;
/** Past the limits, and past the worker's own margin on them. */
const SLEEP_MS = (LIMIT_SECONDS + 11) * 1000;

test('time in which the stack and its containers were frozen counts against no limit', async () => {
  await using stack = await new Stack().up();
  const api = stack.admin;
  const limits = { idleSeconds: LIMIT_SECONDS, timeoutSeconds: LIMIT_SECONDS };
  const freeze = async (script) => {
    const run = await (await api.start(script, { limits })).paused();
    await run.container.pause();
    return run;
  };
  const runs = [await freeze(`${PAUSE}; echo awake`), await freeze(`${PAUSE}; exit 3`)];
  const [healthy, failing] = runs;
  const processes = ['worker', 'api', 'temporal'].map((name) => stack.pid(name));

  for (const pid of processes) process.kill(pid, 'SIGSTOP');
  const wakeAt = Date.now() + SLEEP_MS;
  await until('the limits to have passed by the calendar', () => Date.now() > wakeAt);
  for (const pid of processes) process.kill(pid, 'SIGCONT');
  for (const run of runs) {
    await run.container.unpause();
    await run.resume();
  }

  expect(await healthy.finished()).toMatchObject({ status: 'succeeded' });
  expect(await healthy.output()).toEqual(['paused', 'awake']);
  expect((await failing.finished()).failure.message).toMatch(/code 3/);
});
