import { hash, randomUUID } from 'node:crypto';
import { makeRepo } from '../support/repo';
import { sharedStack } from '../support/stack';
import { temporalOf } from '../support/temporal';

let stack, api;
beforeAll(async () => {
  stack = await sharedStack();
  api = await stack.newWorkspace();
});

test('a 200 KB script arrives byte for byte', async () => {
  const script = `sha256sum < "$0"; exit\n# "quotes" $(rm) \`tick\` é 🎉 \r\n${'0123456789'.repeat(20_000)}`;

  expect(await (await api.start(script)).output()).toEqual([`${hash('sha256', script)}  -`]);
});

test('a script saved on Windows runs like a clean one', async () => {
  const run = await api.start('\uFEFFif true; then\r\n  echo one\r\nfi\r\n');

  expect(await run.output()).toEqual(['one']);
});

test('both streams, empty lines and a last line without a newline are kept', async () => {
  const run = await api.start("echo out; echo; echo err > /dev/stderr; printf 'no newline'");

  await run.finished();
  const lines = (await run.events()).filter(({ type }) => type === 'output');
  const on = (stream) => lines.filter(({ data }) => data.stream === stream).map(({ text }) => text);
  expect(on('stdout')).toEqual(['out', '', 'no newline']);
  expect(on('stderr')).toEqual(['err']);
});

test('NUL, half a surrogate pair and invalid UTF-8 are stored with replacements', async () => {
  const frame = String.raw`{"kind":"stdout","at":1,"text":"json \u0000 \ud800"}`;
  const run = await api.start(String.raw`
    printf '%s\n' '${frame}' > /proc/$PPID/fd/1
    printf 'nul \0 byte\ninvalid \xff\xfe\nafter\n'`);

  expect(await run.output()).toEqual(['json � �', 'nul � byte', 'invalid ��', 'after']);
  expect((await run.read()).status).toBe('succeeded');
});

test("characters on the edge of Docker's 16 KB pieces survive", async () => {
  const run = await api.start(`node -p '"日本🎉".repeat(10000)'`);

  expect(await run.output()).toEqual(['日本🎉'.repeat(10_000)]);
});

test('a 15 MB line is cut with a marker, and the next is whole', async () => {
  const run = await api.start(String.raw`head -c 15000000 /dev/zero | tr '\0' x; printf '\nnext\n'`);

  expect(await run.output()).toEqual([`${'x'.repeat(65_536)}… [cut]`, 'next']);
});

test('200,000 events are served in pages, in order and without gaps', async () => {
  const run = await api.start('seq 200000');
  await run.finished();

  const events = await run.events();
  expect(events.every(({ seq }, index) => seq === index + 1)).toBe(true);
  const lines = events.filter(({ type }) => type === 'output');
  expect(lines).toHaveLength(200_000);
  expect(lines.every(({ text }, index) => text === String(index + 1))).toBe(true);
  expect((await api.get(`/runs/${run.id}/events`)).items).toHaveLength(500);
});

test('a page of large events ends early, and the next goes on from there', async () => {
  const run = await api.start(
    `node -e 'for (let i = 0; i < 200; i++) console.log(String(i).padEnd(60000, "x"))'`,
  );
  await run.finished();

  const page = await api.get(`/runs/${run.id}/events?limit=10000`);
  expect(page.items.length).toBeLessThan(150);
  expect((await run.output()).map((line) => parseInt(line, 10))).toEqual([...Array(200).keys()]);
});

test('a secret printed in two writes, or written to a file, is absent from everything that is kept', async () => {
  const [head, tail] = [randomUUID(), randomUUID()];
  const secret = head + tail;
  await api.post('/secrets', { name: 'DEPLOY_TOKEN', value: secret });
  const repo = makeRepo();
  const script = `printf 'key: %s' ${head}; sleep 0.2; printf '%s!\\n' ${tail}; printf '%s%s\\n' ${head} ${tail} >> a.txt; exit 1`;
  const run = await api.start(script, { project: await api.project(repo.path) });

  expect(await run.output()).toEqual(['key: [redacted:DEPLOY_TOKEN]!']);
  expect(repo.patched(await run.diff()).read('a.txt')).toBe('a\n[redacted:DEPLOY_TOKEN]\n');
  expect(await run.texts('notice')).toEqual([expect.stringContaining('contain a secret')]);

  await using temporal = await temporalOf(stack);
  const kept = [
    await stack.dump(),
    stack.logs,
    await temporal.historyText(run.id),
    JSON.stringify(await api.get('/secrets')),
  ];
  expect(
    kept.map((text) => text.includes(secret) || text.includes(Buffer.from(secret).toString('hex'))),
  ).toEqual([false, false, false, false]);
});
