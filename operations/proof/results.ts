// Reads what the rows of proofs have found.
import { isDeepStrictEqual } from 'node:util';
import { pick } from '../../domain/common/pick';
import { hasPassed, type Result } from '../../domain/proof/result';
import { ROWS } from '../../domain/proof/rows';
import type { TestRun } from '../../domain/proof/test-run';
import type { RunSpec } from '../../domain/run/spec';
import type { NodeRun, StoredRun } from '../../domain/run/stored';
import type { Db } from '../../store/database';
import { loadRowsOn, selectCommandOutput } from '../../store/proofs';
import { testResultsOf } from '../artifacts/read';

const NOT_READ: TestRun = { tests: null, lines: [] };

export async function readTestRun(db: Db, run: StoredRun): Promise<TestRun> {
  return {
    tests: await testResultsOf(db, run),
    lines: await selectCommandOutput(db, run.reusedFromRunId ?? run.id),
  };
}

/** The result of each row whose last try has ended, by the row's name. */
export async function readResults(db: Db, tries: NodeRun[]): Promise<Map<string, Result>> {
  const results = new Map<string, Result>();
  for (const [name, run] of new Map(tries.map((each) => [each.nodeId, each]))) {
    if (!run.finishedAt || !run.input.row) continue;
    const verdicts = (await earlierVerdicts(db, run, run.input.row.tree, run.spec)).map(hasPassed);
    const testRun = Object.values<string>(ROWS).includes(name) ? await readTestRun(db, run) : NOT_READ;
    const neededRetry = name === ROWS.new && testRun.tests?.some(({ flaky }) => flaky);
    results.set(name, {
      ...pick(run, 'status', 'outcome', 'failure', 'exitCode'),
      ...testRun,
      runId: run.reusedFromRunId ?? run.id,
      passed: hasPassed(run),
      flaky: neededRetry === true || (verdicts.includes(true) && verdicts.includes(false)),
    });
  }
  return results;
}

/** The rows, anywhere under the same root, in which this command has passed or failed on this tree with these settings. */
export async function earlierVerdicts(
  db: Db,
  run: StoredRun,
  tree: string,
  spec: RunSpec,
): Promise<NodeRun[]> {
  const settingsOf = (each: RunSpec): unknown => ({ ...each, title: null, issue: null, protect: null });
  return (await loadRowsOn(db, run, tree)).filter(
    (row) => hasPassed(row) !== null && isDeepStrictEqual(settingsOf(row.spec), settingsOf(spec)),
  );
}
