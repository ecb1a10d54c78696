import fc from 'fast-check';
import { moveInBlame } from '../../domain/workflow/blame';
import { fanOf } from '../../domain/workflow/branching';
import {
  blockedBy,
  findCycle,
  inOrderOfNeeds,
  mayStart,
  unknownNeeds,
  withNeeds,
} from '../../domain/workflow/needs';
import { readWorkflow } from '../../domain/workflow/read';
import { MAX_TIMES_SENT_BACK, moveTogether } from '../../domain/workflow/together';

fc.configureGlobal({ seed: 20_260_101, numRuns: 300 });

const listOf = (needs) => Object.entries(needs).map(([key, own]) => ({ key, needs: own }));
const keysOf = (list) => list.map(({ key }) => key);
const range = (length) => Array.from({ length }, (_, index) => index);

/** Each needs some of those with lower numbers. The list is in any order. */
const withoutCycles = fc
  .array(fc.array(fc.nat(), { maxLength: 3 }), { minLength: 1, maxLength: 8 })
  .map((draws) =>
    draws.map((own, index) => ({
      key: `n${index}`,
      needs: index ? own.map((draw) => `n${draw % index}`) : [],
    })),
  )
  .chain((list) => fc.shuffledSubarray(list, { minLength: list.length }));

describe('needs', () => {
  test('name an unknown key, and a cycle by its path alone', () => {
    const list = listOf({ a: ['b'], b: ['c', 'x'], c: ['d'], d: ['b'] });

    expect(unknownNeeds(list)).toEqual([{ key: 'b', need: 'x' }]);
    expect(findCycle(list)).toEqual(['b', 'c', 'd', 'b']);
    expect(findCycle(listOf({ a: ['a'] }))).toEqual(['a', 'a']);
  });

  test('move only what is needed ahead', () => {
    expect(keysOf(inOrderOfNeeds(listOf({ a: [], b: ['d'], c: [], d: [] })))).toEqual(['a', 'd', 'b', 'c']);
  });

  test('give an order that has each after its needs, and that stays as it is', () => {
    fc.assert(
      fc.property(withoutCycles, (list) => {
        const order = inOrderOfNeeds(list);

        expect(findCycle(list)).toBeUndefined();
        expect(keysOf(order).sort()).toEqual(keysOf(list).sort());
        for (const [place, each] of order.entries()) {
          expect(mayStart([each], new Set(keysOf(order.slice(0, place))))).toEqual([each]);
        }
        expect(inOrderOfNeeds(order)).toEqual(order);
      }),
    );
  });

  test('block exactly those whose closure has a failure', () => {
    fc.assert(
      fc.property(withoutCycles, (list) => {
        const blocked = keysOf(list).filter((key) => key !== 'n0' && withNeeds(list, [key]).has('n0'));

        expect(Object.fromEntries(blockedBy(list, ['n0']))).toEqual(
          Object.fromEntries(blocked.map((key) => [key, 'n0'])),
        );
      }),
    );
  });

  test('take a chain that is longer than the call stack', () => {
    const chain = range(50_000).map((index) => ({ key: `${index}`, needs: [`${index + 1}`] }));

    expect(inOrderOfNeeds(chain)[0].key).toBe('49999');
    expect(blockedBy(chain, ['49999']).size).toBe(49_999);
  });
});

describe('blame', () => {
  /** A failure is repeated, and so counts twice. */
  function search(size, passes) {
    const [prefixes, verdicts] = [range(size), new Map()];
    for (let runs = 0; ;) {
      const move = moveInBlame(prefixes, (prefix) => verdicts.get(prefix));
      if (move.type !== 'verify') return { ...move, runs };
      if (verdicts.has(move.prefix)) throw new Error('A prefix is verified again');
      verdicts.set(move.prefix, passes(move.prefix));
      runs += passes(move.prefix) ? 1 : 2;
    }
  }

  test.each([1, 20, 200])('costs one verification where none of %d is at fault', (size) => {
    expect(search(size, () => true)).toEqual({ type: 'passed', runs: 1 });
  });

  test('finds any one culprit among up to 200, and verifies the mend, in at most 2 log2(N) + 3', () => {
    const faults = range(200).flatMap((last) =>
      range(last + 1).filter((culprit) => {
        const { prefix, runs } = search(last + 1, (each) => each < culprit);
        return prefix !== culprit || runs + 1 > 2 * Math.log2(last + 1) + 3;
      }),
    );

    expect(faults).toEqual([]);
  });

  test('blames only one that turns a passing prefix red, whatever the others do', () => {
    fc.assert(
      fc.property(fc.array(fc.boolean()), (first) => {
        const passes = [...first, false];
        const { type, prefix, onto } = search(passes.length, (each) => passes[each]);

        expect([type, passes[prefix], onto ?? -1, passes[onto] ?? true]).toEqual([
          'blame',
          false,
          prefix - 1,
          true,
        ]);
      }),
    );
  });
});

describe('a group that combines its branches', () => {
  /** Plays it to its end. A commit is the list of the visits that are in it, and `choose` draws all that can go wrong. */
  function play(list, concurrency, choose) {
    const parallel = Object.fromEntries(
      list.map(({ key, needs }) => [key, { kind: 'agent', prompt: 'x', needs }]),
    );
    const nodes = { fan: { kind: 'workflow', verify: true, parallel } };
    const [group] = readWorkflow(JSON.stringify({ name: 'generated', nodes })).definition.nodes;
    const steps = new Map();
    const facts = { base: '', work: new Map(), combined: new Map(), verifications: [] };
    const unlucky = (odds) => choose(range(odds)) === 0;
    const isOpen = ({ status }) => status === 'running';
    const failed = { status: 'failed', outcome: 'failed', failure: { code: 'command_failed', message: 'x' } };
    let ids = 0;
    const enter = (nodeId, visit, finish) => {
      if (isOpen(steps.get(nodeId) ?? {})) throw new Error(`${nodeId} runs twice at once`);
      steps.set(nodeId, {
        id: `${ids++}`,
        nodeId,
        visit,
        retry: 0,
        status: 'running',
        outcome: null,
        finish,
      });
    };
    const enterBranch = (key, visit, from) => {
      facts.work.delete(key);
      enter(key, visit, () => {
        if (unlucky(15)) return failed;
        facts.work.set(key, { from, to: `${from} ${key}.${visit}` });
      });
    };

    for (let moves = 0; moves < 2000; moves++) {
      const open = [...steps.values()].filter(isOpen);
      expect(open.filter(({ nodeId }) => nodeId in parallel).length).toBeLessThanOrEqual(concurrency);
      const move = moveTogether(fanOf(group, undefined, concurrency), [...steps.values()], facts, 0);
      switch (move.type) {
        case 'enter':
          for (const { node, start } of move.entries) {
            for (const need of withNeeds(list, node.needs)) expect(start.baseCommit).toContain(` ${need}.`);
            enterBranch(node.name, 1, start.baseCommit);
          }
          break;
        case 'combine':
          facts.combined.delete(move.nodeId);
          enter(move.nodeId, 1, () => {
            const result = { patches: move.patches, commit: '', commits: [], clashes: [] };
            for (const { key, to } of move.patches) {
              if (unlucky(12)) result.clashes.push({ key, onto: result.commit, files: [choose(['x', 'y'])] });
              else result.commits.push({ key, commit: (result.commit += ` ${to.split(' ').at(-1)}`) });
            }
            facts.combined.set(move.nodeId, result);
          });
          break;
        case 'verify':
          enter(move.nodeId, 1, () => {
            const end = unlucky(3) ? failed : { outcome: 'succeeded' };
            facts.verifications.push({ nodeId: move.nodeId, commit: move.commit, outcome: end.outcome });
            return end;
          });
          break;
        case 'sendBack':
          for (const { nodeId, visit } of move.branches) {
            const { commit } = facts.combined.get(move.after.nodeId);
            expect(visit).toBeLessThanOrEqual(MAX_TIMES_SENT_BACK);
            enterBranch(nodeId, visit + 1, `${facts.work.get(nodeId).from} ${commit}`);
          }
          break;
        case 'wait': {
          expect(open).not.toEqual([]);
          const step = choose(open);
          Object.assign(step, { status: 'succeeded', outcome: 'succeeded' }, step.finish());
          break;
        }
        default:
          expect(open).toEqual([]);
          return { move, steps, facts };
      }
    }
    throw new Error('The group does not end');
  }

  test('ends whatever happens, and succeeds only with the last work of every branch, verified', () => {
    const seen = { merge: 0, end: 0 };
    const draws = fc.infiniteStream(fc.noBias(fc.nat()));
    fc.assert(
      fc.property(withoutCycles, fc.constantFrom(1, 2, Infinity), draws, (list, concurrency, stream) => {
        const { move, steps, facts } = play(
          list,
          concurrency,
          (from) => from[stream.next().value % from.length],
        );

        seen[move.type]++;
        if (move.type === 'end') return void expect(move.conclusion.status).toBe('failed');
        const visits = inOrderOfNeeds(list).map(({ key }) => ` ${key}.${steps.get(key).visit}`);
        expect(move.commit).toBe(visits.join(''));
        expect(facts.verifications.at(-1)).toEqual({
          nodeId: 'together.verify',
          commit: move.commit,
          outcome: 'succeeded',
        });
      }),
    );

    expect(Math.min(seen.merge, seen.end)).toBeGreaterThan(50);
  });
});
