import assert from 'node:assert/strict';
import { Stack } from '../tests/support/stack';
import { peakMb, type Row } from './measure';

/** Random text, so that the bundle is nearly as large as the patch. */
const write = (megabytes: number): string => `head -c ${megabytes * 760}K /dev/urandom | base64 > large.txt`;

/** The baseline is the same process with a diff of 1 MB. */
export async function largeDiff(): Promise<Row[]> {
  await using stack = await new Stack().up();
  await stack.admin.post('/secrets', { name: 'KEY', value: crypto.randomUUID() });

  async function peaks(megabytes: number): Promise<{ worker: number; api: number }> {
    let run;
    const worker = await peakMb(stack.pid('worker'), async () => {
      run = await stack.admin.start(write(megabytes));
      assert.equal((await run.finished()).status, 'succeeded');
      const next = await stack.admin.startAt(`/runs/${run.id}/follow-up`, { prompt: 'test -s large.txt' });
      assert.equal((await next.finished()).status, 'succeeded');
    });
    const api = await peakMb(stack.pid('api'), async () =>
      assert((await run.diff()).length > megabytes * 2 ** 20),
    );
    return { worker, api };
  }

  const [small, large] = [await peaks(1), await peaks(48)];
  return [
    ['worker', "The worker's peak memory, storing a 48 MB diff and following it up"],
    ['api', "The API's peak memory, serving it"],
  ].map(([name, what]) => ({ what, unit: 'MB', ours: large[name], baseline: small[name] }));
}
