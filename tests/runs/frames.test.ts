import fc from 'fast-check';
import { FrameReader } from '../../activities/containers/frame-events';
import { unwrap } from '../../activities/containers/log';
import { sanitize } from '../../domain/run/event';
import { redactor } from '../../domain/secret/redaction';
import { maskTokens } from '../../domain/tokens/mask';
import { decodeFrames, encodeFrame, encodeLines, MAX_LINE_BYTES } from '../../images/frames';
import { LineSplitter } from '../../images/lines';
import { anyCuts, chunksOf } from '../support/chunks';
import {
  anySplits,
  eventsOf,
  EXIT_FRAME,
  framesOf,
  linesOf,
  multiplexed,
  UNSPLIT,
} from '../support/container-log';
import { madeUp, madeUpToken } from '../support/tokens';

fc.configureGlobal({ seed: 20_260_101, numRuns: 200 });

const anyText = fc.string({ unit: 'binary' });

test('an end frame shows no bundle, even after text that lacks its line break', () => {
  const bundle = btoa('# v2 git bundle');
  const frame = encodeFrame({ kind: 'end', at: 0, ending: { reason: 'exited', exitCode: 0 }, bundle });
  const events = [frame, `Listening${frame}`].flatMap((line) =>
    new FrameReader(undefined).read({ bytes: Buffer.from(line.trim()), cut: false }),
  );

  expect(events.map(({ type }) => type)).toEqual(['exit', 'debug']);
  expect(JSON.stringify(events)).not.toContain(bundle);
});

test('lines are the same however the bytes are split, and long ones are cut', () => {
  fc.assert(
    fc.property(fc.array(fc.stringMatching(/^[a-z]{1,12}$/)), anyCuts, (lines, cuts) => {
      const splitter = new LineSplitter(8);
      const read = [
        ...chunksOf(Buffer.from(lines.join('\n')), cuts).flatMap((chunk) => splitter.push(chunk)),
        ...splitter.flush(),
      ];

      expect(read.map(({ bytes, cut }) => [String(bytes), cut])).toEqual(
        lines.map((line) => [line.slice(0, 8), line.length > 8]),
      );
    }),
  );
});

test("Docker's headers come off however the bytes are split", async () => {
  await fc.assert(
    fc.asyncProperty(
      fc.array(fc.uint8Array({ maxLength: 300, size: 'max' })),
      anyCuts,
      async (payloads, cuts) => {
        const wire = multiplexed(payloads);
        const read = [];
        for await (const batch of unwrap(chunksOf(wire, cuts))) read.push(...batch);

        expect(read).toEqual(payloads.map((payload) => Buffer.from(payload)));
      },
    ),
  );
});

test('any text crosses in a frame of one ASCII line', () => {
  fc.assert(
    fc.property(anyText, (text) => {
      const frame = encodeFrame({ kind: 'stdout', at: 0, text });

      expect(frame).toMatch(/^[ -~]+\n$/);
      expect(new FrameReader(undefined).read({ bytes: Buffer.from(frame), cut: false })).toMatchObject([
        { type: 'output', text },
      ]);
    }),
  );
});

test("a command's lines become its events, wherever its output and its log are split", async () => {
  const anyLine = anyText.map((text) => text.replaceAll('\n', ''));
  await fc.assert(
    fc.asyncProperty(fc.array(anyLine), anyLine, anySplits, async (lines, unfinished, splits) => {
      const stdout = [...lines, unfinished].join('\n');

      expect(await eventsOf(undefined, stdout, splits)).toMatchObject([
        ...[...lines, ...(unfinished ? [unfinished] : [])].map((text) => ({ type: 'output', text })),
        { type: 'exit', data: { exitCode: 0 } },
      ]);
    }),
  );
});

describe('lines that are printed together', () => {
  const encoded = (stdout) => [
    ...encodeLines('stdout', 0, new LineSplitter(MAX_LINE_BYTES).push(Buffer.from(stdout))),
  ];

  test('share frames, and count towards the output limit as they would alone', async () => {
    const stdout = '\n'.repeat(10_000);

    const frames = encoded(stdout);

    expect(frames.length).toBeLessThan(50);
    const alone = encodeFrame({ kind: 'stdout', at: Date.now(), text: '' }).length;
    expect(frames.reduce((sum, { size }) => sum + size, 0) / 10_000 / alone).toBeCloseTo(1, 1);
    expect(await eventsOf(undefined, stdout, UNSPLIT)).toHaveLength(10_001);
  });

  test('are read back by the runner one by one, and only the long one is cut', () => {
    const frames = encoded(`a\nb\n${'x'.repeat(MAX_LINE_BYTES + 1)}\nc\nd\n`).map(({ frame }) => frame);

    expect(decodeFrames(frames.join('')).map(({ text, cut }) => [text[0], cut])).toEqual([
      ['a', undefined],
      ['b', undefined],
      ['x', true],
      ['c', undefined],
      ['d', undefined],
    ]);
  });

  test('are each made fit to keep as they would be alone', () => {
    const [secret, token, aws] = [`${madeUp(8)}\n${madeUp(8)}`, madeUpToken(), madeUp(40)];
    const withoutSecrets = redactor([{ name: 'KEY', value: secret }]);
    const redact = (text) => maskTokens(withoutSecrets(text));
    const anyLine = fc
      .array(
        fc.constantFrom(
          ...[
            ...secret.split('\n'),
            token,
            token.slice(0, 20),
            token.slice(20),
            aws,
            'aws_secret_access_key =',
          ],
          ...['postgres://app:', `${madeUp(12)}@db.shop.io`, '@localhost', ' ', '\\', 'n', '\0', '\ud800'],
        ),
        { maxLength: 3 },
      )
      .map((parts) => parts.join(''));

    fc.assert(
      fc.property(fc.array(anyLine, { maxLength: 4 }), (more) => {
        expect(sanitize({ type: 'output', text: '', more }, redact).more).toEqual(
          more.map((text) => sanitize({ type: 'output', text }, redact).text),
        );
      }),
      { numRuns: 2000 },
    );
  });
});

test('a log that breaks off anywhere gives its whole lines and no part of the next', async () => {
  await fc.assert(
    fc.asyncProperty(fc.array(anyText), fc.nat(), anySplits, async (texts, length, splits) => {
      const log = framesOf(texts.join('\n'), UNSPLIT) + EXIT_FRAME;
      const printed = log.slice(0, length % log.length);

      const lines = await linesOf(printed, splits);

      expect(lines.map(({ bytes }) => String(bytes))).toEqual(printed.split('\n').slice(0, -1));
    }),
  );
});

test('a forged frame is a debug event, or else has a time that Postgres takes', () => {
  const forged = fc.record(
    {
      kind: fc.constantFrom('stdout', 'stderr', 'setup', 'notice', 'debug', 'end', 'result'),
      at: fc.oneof(fc.maxSafeInteger(), fc.nat(), fc.jsonValue()),
      text: fc.oneof(anyText, fc.jsonValue()),
      ending: fc.record({ reason: fc.constantFrom('exited', 'timeout', 'won'), exitCode: fc.jsonValue() }),
    },
    { noNullPrototype: true },
  );
  fc.assert(
    fc.property(forged, (frame) => {
      const raw = JSON.stringify(frame);

      const [event] = new FrameReader(undefined).read({ bytes: Buffer.from(raw), cut: false });

      expect(event).toMatchObject(
        event.at
          ? { at: expect.stringMatching(/^\d{4}-/), text: expect.any(String) }
          : { type: 'debug', text: raw },
      );
    }),
  );
});

test('data of any depth is made fit for Postgres, keys too', () => {
  const deep = JSON.parse(`${'['.repeat(5000)}${']'.repeat(5000)}`);

  const { data } = sanitize({ type: 'debug', text: '', data: { 'nul\0': ['\ud800'], deep } }, (text) => text);

  expect(JSON.stringify(data)).toMatch(/^{"nul�":\["�"\],"deep":\[{32}"… \[cut\]"\]{32}}$/);
});
