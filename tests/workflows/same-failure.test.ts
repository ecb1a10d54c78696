import { failure } from '../../domain/run/failure';
import { readWorkflow } from '../../domain/workflow/read';
import { moveInSequence } from '../../domain/workflow/routing';
import { failsTheSameWay, stuckAt } from '../../domain/workflow/same-failure';
import { workflowFile } from '../support/workflow';

const failed = (logTail) => ({ node: 'test', outcome: 'failed', message: 'Exit 1', logTail, failed: [] });

test.each([
  ['Jest', '✕ adds (3 ms)\nTime: 0.52 s, estimated 1 s', '✕ adds\nTime: 1.7 s, estimated 2 s'],
  ['node --test', 'not ok 1 - adds\n  duration_ms: 1.2345', 'not ok 1 - adds\n  duration_ms: 0.98'],
  ['pytest', '==== 1 failed in 9.03s ====\n<A at 0x7f3a>', '=== 1 failed in 10.40s ===\n<A at 0x55c1>'],
  ['go test', 'FAIL\tshop/a\t0.003s\nok\tshop/b\t0.1s', 'ok\tshop/b\t0.2s\nFAIL\tshop/a\t0.011s'],
  ['npm', '_logs/2030-01-01T10_00_01_123Z-debug-0.log', '_logs/2030-01-01T10_02_44_007Z-debug-0.log'],
  [
    'a server',
    '10:00:01 refused by 127.0.0.1:40211 /tmp/x1/a',
    '10:03:12 refused by 127.0.0.1:38007 /tmp/y2/a',
  ],
])('times, addresses and order do not make a failure of %s another one', (_, before, now) => {
  expect(failsTheSameWay(failed(before), failed(now))).toBe(true);
});

test.each([
  ['another test', '✕ adds (3 ms)', '✕ subtracts (3 ms)'],
  ['another value', 'Expected: 4, Received: 5', 'Expected: 4, Received: 3'],
  ['progress', '3 jobs are pending', '2 jobs are pending'],
])('%s does', (_, before, now) => {
  expect(failsTheSameWay(failed(before), failed(now))).toBe(false);
});

const step = (nodeId, outcome, more = {}) => ({
  id: nodeId,
  nodeId,
  outcome,
  status: 'failed',
  visit: 2,
  retry: 0,
  finishedAt: 0,
  ...more,
});
const moveIn = (nodes, steps) =>
  moveInSequence(readWorkflow(workflowFile(nodes)).definition.nodes, steps, 1e9);

describe('a stuck agent', () => {
  const stuck = (name) =>
    step(name, 'unchanged', { status: 'succeeded', stuck: stuckAt('test', name, false) });
  const steps = [stuck('fix'), step('test', 'failed')];
  const loop = (ofAgent, ofGate) => `
    fix: { kind: agent, prompt: x, maxVisits: 9, next: { succeeded: test, ${ofAgent} } }
    test: { kind: gate, run: x, maxVisits: 9, next: { failed: fix, ${ofGate} } }
    other: { kind: agent, prompt: y }`;

  test.each([
    ['its own', loop('exhausted: other', '')],
    ["its gate's", loop('', 'exhausted: other')],
  ])('takes %s `exhausted` route', (_, nodes) => {
    expect(moveIn(nodes, steps)).toMatchObject({ type: 'enter', entries: [{ node: { name: 'other' } }] });
  });

  test('ends the run if that route leads to another', () => {
    const nodes = loop('', 'exhausted: other');

    expect(moveIn(nodes, [stuck('other'), ...steps])).toMatchObject({
      conclusion: { failure: { code: 'stuck', message: expect.stringContaining('other changed nothing') } },
    });
  });
});

test.each([
  ['gave_up', 'end'],
  ['unanswered', 'end'],
  ['container_lost', 'enter'],
] as const)('a node with `retry` that fails as %s makes the move %s', (code, type) => {
  const steps = [step('fix', 'error', { failure: failure(code, 'No') })];

  expect(moveIn('\n  fix: { kind: agent, prompt: x, retry: 2 }', steps).type).toBe(type);
});
