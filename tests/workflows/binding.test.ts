import { bindingGates, gatesPassed, MAX_FAILED_RECHECKS, needsRecheck } from '../../domain/workflow/binding';
import { nodesAlong } from '../../domain/workflow/lineage';
import { deadChoices, demandsAhead, waysBack } from '../../domain/workflow/look-ahead';
import { readWorkflow } from '../../domain/workflow/read';
import { EMPTY_TRAIL, uncheckedCommit } from '../../domain/workflow/trail';
import { workflowFile } from '../support/workflow';

function rootOf(nodes) {
  const { definition, errors } = readWorkflow(workflowFile(nodes));
  expect(errors).toEqual([]);
  return { kind: 'workflow', name: 'root', routes: [], used: definition };
}

/** The groups down to a node, and that node. */
function placeOf(root, path) {
  const along = nodesAlong(root, path.split('/'));
  return [[root, ...along.slice(0, -1)], along.at(-1)];
}

describe('the gates that bind an end', () => {
  const gate = (nodeId, commit, more = {}) => ({
    ...{ nodeId, commit, kind: 'gate', status: 'succeeded', onWork: commit !== 'start', hash: nodeId },
    ...more,
  });
  const group = (nodeId, commit, children, status = 'succeeded') => ({
    ...{ nodeId, commit, kind: 'workflow', status, children },
  });
  const rows = (run, id, parentRunId) => [
    { id, parentRunId, ...run },
    ...(run.children ?? []).flatMap((child, index) => rows(child, `${id}.${index}`, id)),
  ];
  const root = (pick = 'merge') =>
    rootOf(`
      fan: { kind: workflow, each: [a, b], pick: ${pick}, nodes: { test: { kind: gate, run: x } } }`);
  const binding = (steps, { pick = undefined, requires = undefined } = {}) => {
    const gates = gatesPassed(root(pick), rows(group('', 'start', steps, 'running'), 'r', null), ['r']);
    return bindingGates(gates, [{ requires, scope: '' }], 'final');
  };
  const stale = (...args) =>
    binding(...args).flatMap((each) => (needsRecheck(each, 'final') ? each.path.join('/') : []));
  const failed = { status: 'failed' };
  const branches = [group('0', 'a', [gate('test', 'a')]), group('1', 'b', [gate('test', 'b')])];

  test('are all that passed on the work, and no precondition or gate that only failed', () => {
    const steps = [
      gate('clean', 'start'),
      gate('test', 'a'),
      gate('docs', 'a', failed),
      gate('lint', 'final'),
    ];

    expect(stale(steps)).toEqual(['test']);
    expect(uncheckedCommit(EMPTY_TRAIL, 'final', undefined, binding(steps)).message).toContain(
      'test passed on a',
    );
  });

  test('include a precondition that has since failed on the work', () => {
    expect(stale([gate('test', 'start'), gate('test', 'a', failed)])).toEqual(['test']);
  });

  test('are exactly those that it requires', () => {
    const steps = [gate('clean', 'start'), gate('red', 'a')];

    expect([stale(steps, { requires: ['clean'] }), stale(steps, { requires: [] })]).toEqual([['clean'], []]);
  });

  test('refuse a commit that they failed on, without running again', () => {
    const steps = [gate('test', 'a'), gate('test', 'final', failed)];

    expect(stale(steps)).toEqual([]);
    expect(uncheckedCommit(EMPTY_TRAIL, 'final', undefined, binding(steps)).message).toContain(
      'test has not passed',
    );
  });

  test('come from every merged branch, and from the winner of a pick alone', () => {
    expect(stale([group('fan', 'merged', branches)])).toEqual(['fan/0/test', 'fan/1/test']);
    expect(stale([group('fan', 'b', branches)], { pick: 'first' })).toEqual(['fan/1/test']);
  });

  test('come from a failed fan where they passed on the work that goes on', () => {
    expect(stale([group('fan', 'a', branches, 'failed')])).toEqual(['fan/0/test']);
  });

  test('share a recheck only where their script and settings are the same', () => {
    const recheck = gate('fan/0/test', 'final', { hash: 'test', recheckOf: 'r.0.0.0' });
    const unlike = [branches[0], group('1', 'b', [gate('test', 'b', { hash: 'other' })])];

    expect(stale([group('fan', 'merged', branches), recheck])).toEqual([]);
    expect(stale([group('fan', 'merged', unlike), recheck])).toEqual(['fan/1/test']);
  });

  test('are not run again without end', () => {
    const failing = (length) => [
      gate('test', 'a'),
      ...Array.from({ length }, (_, index) => gate('test', `c${index}`, { ...failed, recheckOf: 'r.0' })),
    ];

    expect([stale(failing(MAX_FAILED_RECHECKS - 1)), stale(failing(MAX_FAILED_RECHECKS))]).toEqual([
      ['test'],
      [],
    ]);
  });
});

test('gates are brought up to date for a person only if the approved commit can reach an end as it is', () => {
  const root = rootOf(`
    plan: { kind: human, next: write }
    write: { kind: agent, prompt: x, next: inner }
    inner: { kind: workflow, nodes: { ask: { kind: human, next: ok }, ok: { kind: end } }, next: ship }
    ship: { kind: workflow, nodes: { push: { kind: end, gitWorkflow: branch, requires: [ask] } } }`);

  expect(demandsAhead(...placeOf(root, 'plan'))).toEqual([]);
  expect(demandsAhead(...placeOf(root, 'inner/ask'))).toEqual([{ requires: ['ask'], scope: '' }]);
});

describe('rework', () => {
  const dead = ({ fix = '', more = '', around = '', visits = { fix: 2 } }) => {
    const root = rootOf(`
      body:
        kind: workflow
        ${around}
        nodes:
          fix: { kind: agent, prompt: x, maxVisits: 2, next: { succeeded: test, ${fix} } }
          test: { kind: gate, run: x, maxVisits: 3, next: review }
          review: { kind: human, next: { approve: done, rework: note, reject: drop } }
          note: { kind: gate, wait: 1s, next: fix }
          done: { kind: end }
          drop: { kind: end, status: failed }
      ${more}`);
    const steps = Object.entries(visits).map(([nodeId, visit]) => ({ nodeId, visit }));
    return deadChoices(...placeOf(root, 'body/review'), steps).map(
      ({ choice, reason }) => `${choice}: ${reason}`,
    );
  };

  test.each([
    ['the agent has no visit left', {}, 'fix'],
    ['a gate after the agent has none', { visits: { fix: 1, test: 3 } }, 'test'],
    ['`exhausted` leads only to a failure', { fix: 'exhausted: drop' }, 'fix'],
  ])('is withheld when %s', (_, variant, node) => {
    expect(dead(variant)).toEqual([`rework: ${node} has no visit left`]);
  });

  test.each([
    ['a visit is left', { visits: { fix: 1 } }],
    ['`exhausted` leads on', { fix: 'exhausted: done' }],
    [
      'the failure is routed further out',
      { around: 'next: { failed: other }', more: 'other: { kind: end }' },
    ],
  ])('is offered when %s', (_, variant) => {
    expect(dead(variant)).toEqual([]);
  });
});

test.each([
  ['{ approve: done, rework: fix }', 1, ['rework']],
  ['{ approve: done, again: fix }', 1, ['again']],
  ['{ approve: done, rework: fix }', 2, []],
  ['{ approve: fix, reject: done }', 1, []],
  ['{ proceed: fix, stop: done }', 1, []],
])('of the choices %s after %i visits, a message may make %j', (next, visit, choices) => {
  const root = rootOf(`
    fix: { kind: agent, prompt: x, maxVisits: 2, next: review }
    review: { kind: human, next: ${next} }
    done: { kind: end }`);
  const [, review] = placeOf(root, 'review');

  expect(waysBack(root, review, [{ nodeId: 'fix', visit }]).map(({ choice }) => choice)).toEqual(choices);
});
