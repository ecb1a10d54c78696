import { sum } from '../../domain/common/sum';
import type { ProofOutput, Requirement } from '../../domain/proof/output';
import { median } from '../measure';
import type { Commit } from './commits';

const NOTICED_SHARE = 0.9;
const MAX_COST = 3.5;

export interface Proof {
  output: ProofOutput | null;
  failure?: string;
  /** The end of the first row's, if the gate failed. */
  log?: string[];
  /** For how long each of its rows held a slot. */
  rowsMs: number[];
}

export interface Replay {
  plainMs: number;
  proof: Proof;
  hollow?: Proof;
}

type Result = Commit & Replay;

export function report(results: Result[]): string {
  const fixes = results.filter(({ kind }) => kind === 'fix');
  const hollow = fixes.map((fix) => ({
    ...fix,
    proof: fix.hollow,
    expected: { ...fix.expected, noticed: false },
  }));
  const groups = {
    Fixes: fixes,
    'Hollow copies': hollow,
    Refactorings: results.filter(({ kind }) => kind === 'refactoring'),
  };
  const tallies = Object.entries(groups).flatMap(([name, group]) =>
    (['noticed', 'oldTestsPass'] as const).map((finding) => ({ name, finding, ...tally(group, finding) })),
  );
  const noticed = (group: Result[]): number => group.filter(({ proof }) => proof.output?.noticed).length;
  const timed = fixes.filter(({ proof }) => !proof.failure);
  const cost = sum(timed.flatMap(({ proof }) => proof.rowsMs)) / sum(timed.map(({ plainMs }) => plainMs));
  const ratios = timed.map(({ proof, plainMs }) => sum(proof.rowsMs) / plainMs);
  const verdict = (isMet: boolean): string => (isMet ? 'met' : '**missed**');

  return [
    '| Commits | Finding | Right | Wrong | Null |',
    '| --- | --- | --- | --- | --- |',
    ...tallies.map(
      (row) =>
        `| ${row.name} | \`${row.finding}\` | ${row.right.length} | ${row.wrong.length} | ${row.unknown.length} |`,
    ),
    '',
    `Fixes that are noticed: ${noticed(fixes)} of ${fixes.length}. The target of ${100 * NOTICED_SHARE}% is ${verdict(noticed(fixes) >= NOTICED_SHARE * fixes.length)}.`,
    `Hollow copies that are noticed: ${noticed(hollow)}. The target of none is ${verdict(noticed(hollow) === 0)}.`,
    `The fixes' proofs took ${cost.toFixed(2)} times as long as their plain gates (median ${median(ratios)?.toFixed(2)}, most ${Math.max(...ratios).toFixed(2)}). The target of ${MAX_COST} is ${verdict(cost <= MAX_COST)}.`,
    '',
    ...tallies.flatMap(({ name, finding, wrong, unknown }) =>
      [...wrong, ...unknown].map(({ repository, id, proof: { output, failure } }) => {
        const why = failure ?? output?.reasons[finding] ?? '';
        return `- ${name}, ${repository.name} ${id.slice(0, 10)}: \`${finding}\` is ${output?.[finding] ?? null}. ${why}`;
      }),
    ),
  ].join('\n');
}

function tally(results: Result[], finding: Requirement): Record<'right' | 'wrong' | 'unknown', Result[]> {
  const found = ({ proof }: Result): boolean | null => proof.output?.[finding] ?? null;
  return {
    right: results.filter((each) => found(each) === each.expected[finding]),
    wrong: results.filter((each) => found(each) === !each.expected[finding]),
    unknown: results.filter((each) => found(each) === null),
  };
}
