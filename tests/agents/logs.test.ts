import fc from 'fast-check';
import { agents } from '../../activities/agents';
import { FrameReader } from '../../activities/containers/frame-events';
import { RunEvent, sanitize } from '../../domain/run/event';
import { anyCuts, chunksOf } from '../support/chunks';
import { anySplits, eventsOf, EXIT_FRAME, framesOf, linesOf, UNSPLIT } from '../support/container-log';
import { printed, SESSIONS, sessionSaying } from './sessions';

fc.configureGlobal({ seed: 20_260_101, numRuns: 40 });

const anyText = fc.string({ unit: 'binary' });

/** Any UTF-16, with NUL and halves of surrogate pairs, which JSON can spell and Postgres refuses. */
const awkwardText = fc.string({ unit: fc.constantFrom('a', '\0', '\ud83d', '\udd11', '\n') });

/** The line with one of its values, at any depth, replaced. Undefined takes it out. */
function replacing(line, place, junk) {
  let values = 0;
  JSON.stringify(line, (_, value) => (values++, value));
  let index = 0;
  return JSON.stringify(line, (_, value) => (index++ === place % values ? junk : value)) ?? '';
}

/** The agent's own lines in any order and number, some with a wrong value and some cut short. */
function damagedSession(agent) {
  const line = fc.constantFrom(...SESSIONS[agent]);
  const junk = fc.oneof(fc.jsonValue({ maxDepth: 2 }), awkwardText, fc.constant(undefined));
  return fc
    .array(
      fc.oneof(
        line.map((whole) => JSON.stringify(whole)),
        fc.tuple(line, fc.nat(), junk).map((parts) => replacing(...parts)),
        fc.tuple(line, fc.nat(100)).map(([whole, length]) => JSON.stringify(whole).slice(0, length)),
      ),
      { maxLength: 40, size: 'max' },
    )
    .map((lines) => lines.join('\n'));
}

describe.each(Object.keys(agents))('the log of %s', (agent) => {
  test('gives the same events in any deltas and chunks, with every character whole', async () => {
    await fc.assert(
      fc.asyncProperty(anyText, anyCuts, anySplits, async (words, cuts, splits) => {
        const text = `«${words}» 🔑`;

        const stdout = printed(sessionSaying(agent, chunksOf(text, cuts)));
        const events = await eventsOf(agents[agent], stdout, splits);

        expect(events).toEqual(await eventsOf(agents[agent], printed(sessionSaying(agent, [text])), UNSPLIT));
        expect(events.filter(({ type }) => ['message', 'result', 'exit'].includes(type))).toMatchObject([
          { type: 'message', text },
          { type: 'result', text, data: { failureCode: null } },
          { type: 'exit' },
        ]);
      }),
    );
  });

  test('gives events that can be stored, however it is damaged', async () => {
    await fc.assert(
      fc.asyncProperty(damagedSession(agent), async (stdout) => {
        const events = await eventsOf(agents[agent], stdout, UNSPLIT);

        const stored = events.map((event) => ({ ...sanitize(event, (text) => text), seq: 1 }));

        expect(stored.filter((event) => !RunEvent.safeParse(event).success)).toEqual([]);
        JSON.stringify(stored, (key, value) => {
          if (/[\0\p{Surrogate}]/u.test(typeof value === 'string' ? `${key} ${value}` : key)) {
            throw new Error(`Postgres would refuse ${key}`);
          }
          return value;
        });
        expect(stored.at(-1).type).toBe('exit');
      }),
      { numRuns: 100 },
    );
  });

  test('gives the same events when a second worker takes over at any line', async () => {
    await fc.assert(
      fc.asyncProperty(damagedSession(agent), fc.boolean(), fc.nat(), async (stdout, killed, place) => {
        const lines = await linesOf(framesOf(stdout, UNSPLIT) + (killed ? '' : EXIT_FRAME), UNSPLIT);
        const cursor = place % (lines.length + 1);

        const [alone, first, second] = [0, 1, 2].map(() => new FrameReader(agents[agent]));
        const whole = [...lines.flatMap((line) => alone.read(line)), ...alone.end()];
        const before = lines.slice(0, cursor).flatMap((line) => first.read(line));
        for (const line of lines.slice(0, cursor)) if (second.remembers) second.read(line);
        const after = [...lines.slice(cursor).flatMap((line) => second.read(line)), ...second.end()];

        expect([...before, ...after]).toEqual(whole);
      }),
    );
  });
});
