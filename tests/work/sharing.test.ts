import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { askAfresh, remembered } from '../../operations/work/sharing';
import { until } from '../support/until';

const live = () => new AbortController().signal;

/** Calls that end when the test says so. */
function calls() {
  const made = [];
  const ask = (signal?) => new Promise((resolve, reject) => made.push({ resolve, reject, signal }));
  const call = async (number) => until(`call ${number}`, () => made[number - 1]);
  return { made, ask, call };
}

describe('an answer that ids fix', () => {
  const source = () => ({ mirror: randomUUID(), signal: live() });

  test('is worked out once, for those who ask at once and later', async () => {
    const [own, { made, ask }] = [source(), calls()];
    const answers = [remembered(own, ['q'], ask), remembered(own, ['q'], ask)];
    made[0].resolve('files');

    expect(await Promise.all(answers)).toEqual(['files', 'files']);
    expect(await remembered(own, ['q'], ask)).toBe('files');
    expect(made).toHaveLength(1);
  });

  test('is not given for another question, to another mirror, or to an upload', async () => {
    const [own, upload] = [source(), { signal: live() }];
    await remembered(own, ['q'], async () => 'first');
    await remembered(upload, ['q'], async () => 'first');

    expect(await remembered(own, ['other'], async () => 'new')).toBe('new');
    expect(await remembered(source(), ['q'], async () => 'new')).toBe('new');
    expect(await remembered(upload, ['q'], async () => 'new')).toBe('new');
  });

  test("one run's failure is not another's", async () => {
    const [own, { ask, call }] = [source(), calls()];
    const [first, second] = [remembered(own, ['q'], ask), remembered(own, ['q'], ask)];
    (await call(1)).reject(new Error('Cancelled'));
    await expect(first).rejects.toThrow('Cancelled');
    (await call(2)).resolve('files');

    expect(await second).toBe('files');
  });

  test('a cancelled run stops waiting for it', async () => {
    const [own, { ask }, cancel] = [source(), calls(), new AbortController()];
    void remembered(own, ['q'], ask);
    const waiting = remembered({ ...own, signal: cancel.signal }, ['q'], ask);
    cancel.abort(new Error('Cancelled'));

    await expect(waiting).rejects.toThrow('Cancelled');
  });

  test('those that would take more than 32 MB together are worked out again', async () => {
    const own = source();
    const large = (question, answer) =>
      remembered(
        own,
        [question],
        async () => answer,
        () => 20 * 1024 * 1024,
      );
    await large('fits', 'first');
    await large('does not', 'first');

    expect([await large('fits', 'again'), await large('does not', 'again')]).toEqual(['first', 'again']);
  });
});

describe('an answer that changes', () => {
  test('those who come during a call do not get its answer, and share the next', async () => {
    const [question, { made, ask, call }] = [[randomUUID()], calls()];
    const first = askAfresh(question, ask, live());
    const begun = await call(1);
    const later = [askAfresh(question, ask, live()), askAfresh(question, ask, live())];
    begun.resolve('old head');
    (await call(2)).resolve('new head');

    expect(await Promise.all([first, ...later])).toEqual(['old head', 'new head', 'new head']);
    expect(made).toHaveLength(2);
  });

  test('a call that hangs and then fails harms no later one', async () => {
    const [question, { ask, call }] = [[randomUUID()], calls()];
    const first = askAfresh(question, ask, live());
    const hanging = await call(1);
    const second = askAfresh(question, ask, live());
    (await call(2)).resolve('head');

    expect(await second).toBe('head');
    hanging.reject(new Error('No answer'));
    await expect(first).rejects.toThrow('No answer');
  });

  test('a call goes on until its last caller is cancelled', async () => {
    const [question, { ask, call }] = [[randomUUID()], calls()];
    const cancels = [new AbortController(), new AbortController()];
    const [first, second] = cancels.map(({ signal }) => askAfresh(question, ask, signal));
    const { signal } = await call(1);

    cancels[0].abort(new Error('Cancelled'));
    await expect(first).rejects.toThrow('Cancelled');
    expect(signal.aborted).toBe(false);
    cancels[1].abort(new Error('Cancelled'));
    await Promise.all([once(signal, 'abort'), expect(second).rejects.toThrow('Cancelled')]);
  });
});
