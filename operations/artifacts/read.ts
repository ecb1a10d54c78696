import type { ArtifactList } from '../../domain/artifact/artifact';
import { failedInLog } from '../../domain/artifact/failed-in-log';
import {
  countTests,
  failuresFirst,
  isFailure,
  testId,
  type TestCase,
  type TestQuery,
  type TestResults,
} from '../../domain/artifact/test-results';
import { notFound } from '../../domain/common/refusal';
import type { Scope } from '../../domain/common/shapes';
import { storable } from '../../domain/common/text';
import { proofOf } from '../../domain/proof/findings';
import { tellingRunId } from '../../domain/proof/output';
import type { NodeReport } from '../../domain/run/feedback';
import type { Run } from '../../domain/run/run';
import {
  findArtifact,
  type OpenArtifact,
  selectArtifactNotices,
  selectArtifacts,
  selectTests,
} from '../../store/artifacts';
import type { Db } from '../../store/database';
import { selectCommandOutput } from '../../store/proofs';
import { readRun } from '../../store/runs';
import { refuseIfPruned } from '../runs/retention';
import type { Services } from '../services';

const MAX_NAMED_FAILURES = 50;

type Shown = Pick<Run, 'id' | 'kind' | 'spec' | 'reusedFromRunId' | 'output'>;

export async function listArtifacts({ db }: Services, scope: Scope, runId: string): Promise<ArtifactList> {
  return artifactsOf(db, await readKeptRun(db, scope, runId));
}

export async function openArtifact(
  { db }: Services,
  scope: Scope,
  runId: string,
  name: string,
): Promise<OpenArtifact> {
  const run = await readRun(db, scope, runId);
  // A pruned run's files stay for as long as a replay shows them, and its list links to them here.
  const artifact = await findArtifact(db, holderOf(run), storable(name));
  if (artifact) return artifact;
  refuseIfPruned(run);
  throw notFound('artifact', name);
}

export async function listTests(
  { db }: Services,
  scope: Scope,
  runId: string,
  { limit }: TestQuery,
): Promise<TestResults> {
  const tests = (await testResultsOf(db, await readKeptRun(db, scope, runId))) ?? [];
  return { counts: countTests(tests), items: failuresFirst(tests).slice(0, limit) };
}

export async function artifactsOf(db: Db, run: Shown): Promise<ArtifactList> {
  const runId = holderOf(run);
  const oldCode = proofOf(run)?.rows.oldCode;
  return {
    items: await selectArtifacts(db, runId),
    nextCursor: null,
    runId,
    source: run.kind === 'gate' ? 'gate' : 'agent',
    before: oldCode ? { runId: oldCode, items: await selectArtifacts(db, oldCode) } : null,
    notices: await selectArtifactNotices(db, runId),
  };
}

/** The tests in all of a run's reports. Null if it left none. */
export function testResultsOf(db: Db, run: Shown): Promise<TestCase[] | null> {
  return selectTests(db, holderOf(run));
}

/** For an agent that is sent back. Where no report names a failure, the log of a failed command may. */
export async function failedTestsOf(
  db: Db,
  run: Shown & Pick<Run, 'exitCode'>,
): Promise<Pick<NodeReport, 'failedTests' | 'failedTestCount'>> {
  const proof = proofOf(run);
  const failedRow = proof && tellingRunId(proof);
  const runId = failedRow ?? holderOf(run);
  let failed = ((await selectTests(db, runId)) ?? [])
    .filter(isFailure)
    .map((test) => ({ name: testId(test), file: test.file, message: test.message }));
  if (failed.length === 0 && (failedRow ?? run.exitCode)) {
    const lines = (await selectCommandOutput(db, runId)).reverse();
    failed = failedInLog(lines).map((name) => ({ name, file: null, message: '' }));
  }
  if (failed.length === 0) return {};
  return { failedTests: failed.slice(0, MAX_NAMED_FAILURES), failedTestCount: failed.length };
}

/** The run whose sandbox left the artifacts that this one shows. */
function holderOf(run: Shown): string {
  return proofOf(run)?.rows.new ?? run.reusedFromRunId ?? run.id;
}

async function readKeptRun(db: Db, scope: Scope, runId: string): Promise<Run> {
  const run = await readRun(db, scope, runId);
  refuseIfPruned(run);
  return run;
}
