// What a gate tells of the work's tests without running them on other code.
import { storable } from '../../domain/common/text';
import { MAX_LISTED, type TestFacts } from '../../domain/proof/output';
import { factsOf } from '../../domain/proof/split';
import { ranNoTest } from '../../domain/proof/test-run';
import type { SandboxRun } from '../../domain/run/stored';
import type { Redact } from '../../domain/secret/redaction';
import type { Db } from '../../store/database';
import { recordTestFacts } from '../../store/proofs';
import { workspaceRedactor } from '../secrets/secrets';
import type { Services } from '../services';
import { rootOf } from '../work/repository';
import type { Source } from '../work/source';
import { type Change, readChange } from './change';
import { readTestRun } from './results';

/** For a plain `run` gate, before any code of the work has run. */
export async function recordChangedTests(
  services: Services,
  run: SandboxRun,
  { source, commit, testPatterns }: { source: Source; commit: string; testPatterns: string[] },
): Promise<void> {
  if (run.kind !== 'gate' || run.input.row) return;
  const root = await rootOf(services.db, run);
  const range = { from: source.origin, to: commit };
  const change = await readChange(source, { root, range, command: run.spec.prompt, testPatterns });
  const facts = listedFacts(change, await workspaceRedactor(services, run));
  await recordTestFacts(services.db, run.id, { ...facts, ranNoTest: false });
}

/** For the same gate, once its script has ended. */
export async function recordIfRanNoTest(db: Db, run: SandboxRun): Promise<void> {
  if (run.testFacts && ranNoTest(await readTestRun(db, run))) {
    await recordTestFacts(db, run.id, { ...run.testFacts, ranNoTest: true });
  }
}

export function listedFacts({ files }: Change, redact: Redact): Omit<TestFacts, 'ranNoTest'> {
  const { testsChanged, testsDisabled, harnessChanged } = factsOf(files);
  return {
    testsChanged: listed(testsChanged, redact),
    testsDisabled: listed(testsDisabled, redact),
    harnessChanged: listed(harnessChanged, redact),
  };
}

export function listed(paths: string[], redact: Redact): string[] {
  return paths.slice(0, MAX_LISTED).map((path) => storable(redact(path)));
}
