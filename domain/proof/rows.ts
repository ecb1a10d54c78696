// Which rows a proof runs next, given how the earlier ones have ended. Pure, as a body's routing is.
import type { Run } from '../run/run';
import type { ProofSpec } from '../run/spec';
import { isFinal } from '../run/status';
import { needsOldRow } from './compare';
import { type ProofPlan, TEST } from './plan';
import type { Result, Results } from './result';
import type { Sides } from './split';

export interface Row {
  /** Its run's `nodeId`. */
  name: string;
  title: string;
  command: string;
  /** What it checks out, unless that is the change as it is. A hunk is left out of it, and named by its index. */
  differs?: Sides | { hunk: number };
}

export type Try = Pick<Run, 'id' | 'nodeId' | 'createdAt'> & Pick<Result, 'status' | 'passed'>;

export interface ProofMove {
  enter: Row[];
  cancel: Try[];
  /** When the time for hunks is up. */
  until?: number;
}

export const ROWS = { new: 'new', oldCode: 'old-code', oldTests: 'old-tests', old: 'old' } as const;

export const HUNK_ROW = 'hunk-';

export const COMPARISONS = {
  oldCode: { title: 'Old code, new tests', differs: { code: 'old', tests: 'new' } },
  oldTests: { title: 'New code, old tests', differs: { code: 'new', tests: 'old' } },
  old: { title: 'Old code, old tests', differs: { code: 'old', tests: 'old' } },
} as const;

/** Leaves slots for other runs. */
const HUNKS_AT_ONCE = 4;

export function rowOfCommand(name: string): string {
  return name === TEST ? ROWS.new : `verify-${name}`;
}

export function rowOfHunk(index: number): string {
  return `${HUNK_ROW}${index + 1}`;
}

/** The proof is over when there is nothing to enter, and every try has ended. `tries` are in order. */
export function moveInProof(
  { plan, hunksSeconds, mayFail }: Pick<ProofSpec, 'hunksSeconds' | 'mayFail'> & { plan: ProofPlan },
  tries: Try[],
  results: Results,
  now: number,
): ProofMove {
  const triesOf = ({ name }: Row): Try[] => tries.filter(({ nodeId }) => nodeId === name);
  const failedOnce = (row: Row): boolean => triesOf(row).length === 1 && triesOf(row)[0]?.passed === false;
  const open = tries.filter(({ status }) => !isFinal(status));

  // A failure is repeated, since it may be luck. Until it has passed, nothing is worth comparing with it.
  const deciding = decidingRows(plan);
  const enter: Row[] = deciding.filter((row) => triesOf(row).length === 0 || failedOnce(row));
  const isDeciding = ({ nodeId }: Try): boolean => deciding.some(({ name }) => name === nodeId);
  const isInDoubt = deciding
    .filter(({ commandName }) => commandName === TEST || !mayFail?.includes(commandName))
    .map(triesOf)
    .some((own) => own.some(({ status }) => isFinal(status)) && !own.at(-1)?.passed);
  if (isInDoubt) return { enter, cancel: open.filter((each) => !isDeciding(each)) };

  const command = plan.commands[TEST];
  if (command === undefined) return { enter, cancel: [] };
  const lastDeciding = tries.findLastIndex(isDeciding);
  const isDue = (row: Row): boolean => {
    const last = triesOf(row).at(-1);
    const gaveWayToRepeat = last?.status === 'cancelled' && tries.indexOf(last) < lastDeciding;
    // Where no test has changed there is a row to spare, and a flaky test would be the only evidence.
    const isRepeated = row.name === ROWS.oldCode && plan.trees.oldTests === plan.trees.new && failedOnce(row);
    return !last || gaveWayToRepeat || isRepeated;
  };
  enter.push(...comparingRows(plan, command, results).filter(isDue));

  const hunks = hunkRows(plan, command);
  const [first] = hunks.flatMap(triesOf);
  if (hunksSeconds === null || (!first && enter.length + open.length > 0)) return { enter, cancel: [] };
  const until = (first ? Date.parse(first.createdAt) : now) + hunksSeconds * 1000;
  if (until <= now) return { enter: [], cancel: open, until };
  return { enter: hunks.filter(isDue).slice(0, HUNKS_AT_ONCE - open.length), cancel: [], until };
}

/** Those that must pass, with the tests first. */
export function decidingRows({ commands }: ProofPlan): (Row & { commandName: string })[] {
  return Object.entries(commands)
    .sort(([a], [b]) => Number(b === TEST) - Number(a === TEST))
    .map(([name, command]) => ({
      name: rowOfCommand(name),
      title: name === TEST ? 'New code, new tests' : name,
      command,
      commandName: name,
    }));
}

/** A row that would check out the same as the first is not run. */
function comparingRows(plan: ProofPlan, command: string, results: Results): Row[] {
  return (['oldCode', 'oldTests', 'old'] as const)
    .filter((key) => plan.trees[key] !== plan.trees.new && (key !== 'old' || needsOldRow(plan, results)))
    .map((key) => ({ name: ROWS[key], ...COMPARISONS[key], command }));
}

function hunkRows({ hunks }: ProofPlan, command: string): Row[] {
  return hunks.map(({ path, start }, hunk) => ({
    name: rowOfHunk(hunk),
    title: `Without the hunk at ${path
      .slice(-100)
      .toWellFormed()
      .replace(/\p{Cc}/gu, ' ')}:${start}`,
    command,
    differs: { hunk },
  }));
}
