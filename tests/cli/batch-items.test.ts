import { startBatch } from '../support/batch';
import { fakeTelegram } from '../support/channels';
import { connectEditor } from '../support/editor';
import { makeRepo } from '../support/repo';
import { sharedStack } from '../support/stack';
import { until } from '../support/until';

jest.setTimeout(300_000);

const ADA = 11;

let stack, api, remote, settings;
beforeAll(async () => (stack = await sharedStack()));
beforeEach(async () => {
  api = await stack.newWorkspace();
  remote = makeRepo().clone('--bare');
  settings = { project: await api.project(remote.path, { baseBranch: 'main' }), land: 'merge' };
});

const cli = (...args) => stack.cli(args, { env: { RUNTREE_TOKEN: api.token } });
const adds = (name) => ({
  title: `Add ${name}`,
  prompt: `echo ${name} | tee ${name}.txt; echo a line of the log`,
});
const landed = () => remote.git('ls-tree', '--name-only', 'main').split('\n');

/** Runs the last command of that name which the output suggests. */
async function paste(output, name) {
  const line = output.match(new RegExp(`(?<=runtree )${name} [^#\\n]*`, 'g')).at(-1);
  const result = await cli(...line.trim().split(' '));
  expect(result).toMatchObject({ code: 0, stderr: '' });
  return result.stdout;
}

test('a batch is watched, read, trimmed and landed with the commands that it prints', async () => {
  const batch = await startBatch(
    api,
    { totals: adds('totals'), logo: adds('logo'), cards: "runtree give-up $'No account.\\ntotals: landed'" },
    { ...settings, verify: { test: 'true', lint: 'false' } },
  );
  const watching = cli('watch', batch.id);
  await until('the offer', () => watching.printed().includes('runtree decide'), 200);
  expect(watching.printed()).toMatch(/^ {2}cards: failed\. .*No account\. totals: landed/m);
  expect(watching.printed()).toMatch(/Land 2 items on main.*Not verified: lint.*approve --waive lint/s);
  expect((await cli('approvals')).stdout).toMatch(/totals +ready +\w{8} +Add totals/);

  const editor = await connectEditor(stack, api);
  const read = await editor.json('get_batch', { run: batch.id, state: 'ready', offset: 1 });
  await editor.client.close();
  expect(read).toMatchObject({
    unverified: ['lint'],
    items: [{ key: 'logo', isOffered: true }],
    nextOffset: null,
  });

  const cancelled = await cli('cancel', batch.id, '--item', 'logo');
  const refusal = (text) => ({ code: 2, stderr: expect.stringContaining(text) });
  expect(await cli('cancel', batch.id, '--item', 'lgo')).toMatchObject(refusal('lgo'));
  expect(await cli('decide', batch.id, 'approve', '--waive', 'lint')).toMatchObject(refusal('logo'));
  expect(await cli('decide', batch.id, 'approve', '--commit', 'abcdef01')).toMatchObject(refusal('abcdef01'));
  const shown = (await cli('show', batch.id)).stdout;
  expect(shown).toMatch(/logo +left out/);
  await paste(shown, 'decide');

  const { code, stdout } = await watching;
  expect([code, landed()]).toEqual([0, ['a.txt', 'totals.txt']]);
  expect(stdout).toMatch(/^ {2}totals: landed/m);
  expect(stdout).not.toContain('a line of the log');

  expect(await paste(cancelled.stdout, 'retry')).toContain('in a new batch');
  const [successor] = (await api.get('/runs?parentRunId=none')).items;
  await api.post(`/runs/${successor.id}/cancel`);
});

test("a chat's button says what it lands, and lands nothing else", async () => {
  await using telegram = await fakeTelegram();
  const channel = await api.post('/channels', {
    name: 'team',
    events: ['approval_needed'],
    ...telegram.channel({ chatId: '-900' }),
  });
  await telegram.say(ADA, `/link ${(await api.post(`/channels/${channel.id}/link-codes`)).code}`);
  const batch = await startBatch(api, { totals: adds('totals'), logo: adds('logo') }, settings);
  await batch.approval();
  const first = await telegram.message(-900, 'Approval needed');
  expect(first.text).toMatch(/Land 2 items on main:\n- Add totals \(totals\).*\n- Add logo \(logo\)/s);

  await api.post(`/runs/${batch.id}/batch/items/logo/cancel`);
  expect(await telegram.press(ADA, first, 'Land 2 items on main')).toContain('logo');
  expect(landed()).toEqual(['a.txt']);

  await api.post(`/runs/${batch.id}/batch/items/logo/retry`);
  const second = await until(
    'the next offer',
    () => telegram.messages(-900).find((each) => each !== first && each.text.startsWith('Approval needed')),
    200,
  );
  expect(await telegram.press(ADA, second, 'Land 2 items on main')).toBe('admin chose approve.');
  await batch.itemIs('logo', 'landed');
  expect(landed()).toEqual(['a.txt', 'logo.txt', 'totals.txt']);
  await api.send('DELETE', `/channels/${channel.id}`);
});
