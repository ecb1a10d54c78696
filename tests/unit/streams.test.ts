import fc from 'fast-check';
import { FrameReader } from '../../activities/containers/frame-events';
import { unwrap } from '../../activities/containers/log';
import { sanitize } from '../../domain/event';
import { encodeFrame } from '../../images/frames';
import { LineSplitter } from '../../images/lines';

fc.configureGlobal({ seed: 20_260_101, numRuns: 200 });

const anyText = fc.string({ unit: 'binary' });

function chunksOf(bytes, cuts) {
  const edges = [0, ...cuts.map((cut) => cut % (bytes.length + 1)).sort((a, b) => a - b), bytes.length];
  return edges.slice(1).map((end, index) => bytes.subarray(edges[index], end));
}

test('lines are the same however the bytes are split, and long ones are cut', () => {
  fc.assert(
    fc.property(fc.array(fc.stringMatching(/^[a-z]{1,12}$/)), fc.array(fc.nat()), (lines, cuts) => {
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
      fc.array(fc.uint8Array({ maxLength: 200 })),
      fc.array(fc.nat()),
      async (payloads, cuts) => {
        const wire = Buffer.concat(
          payloads.flatMap((payload) => [Buffer.of(1, 0, 0, 0, 0, 0, 0, payload.length), payload]),
        );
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

test('data of any depth is made fit for Postgres, keys too', () => {
  const deep = JSON.parse(`${'['.repeat(5000)}${']'.repeat(5000)}`);

  const { data } = sanitize({ type: 'debug', text: '', data: { 'nul\0': ['\ud800'], deep } }, (text) => text);

  expect(JSON.stringify(data)).toMatch(/^{"nul�":\["�"\],"deep":\[{32}"… \[cut\]"\]{32}}$/);
});
