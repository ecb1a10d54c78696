import { setupOf, USUAL_SETUPS } from './conformance';
import { asksAndGetsStuck, keepsMessagesFromSubagents, readsMessages } from './talking';

// steering.test.ts has Claude Code.
const SETUPS = USUAL_SETUPS.filter(({ agent }) => agent !== 'claude');

describe.each(SETUPS)('$agent', (setup) => {
  test('reads each message once, at its next model call, and loses nothing', () => readsMessages(setup));
  test('asks, goes on with the answer, may poll, and is warned and ended when stuck', () =>
    asksAndGetsStuck(setup));
});

// Codex's subagents run beside it, so a script cannot give the order of their calls.
test.each(SETUPS.filter(({ agent }) => agent !== 'codex'))(
  '$agent lets a subagent finish, and reads a message itself',
  keepsMessagesFromSubagents,
);

test('codex reads messages with a model that calls its tools from code', () =>
  readsMessages({ ...setupOf('codex'), model: 'gpt-6-sol' }));
