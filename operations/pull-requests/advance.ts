// A base check keeps no state but its merged commit: its next move follows from its gates.
import { pick } from '../../domain/common/pick';
import type { BaseCheckOutput } from '../../domain/pull-request/base-check';
import { type CheckMove, moveInCheck } from '../../domain/pull-request/plan';
import { describeConflict, nameBase } from '../../domain/pull-request/wording';
import { evidenceOf } from '../../domain/receipt/evidence';
import { summarizeReceipt } from '../../domain/receipt/wording';
import { failure } from '../../domain/run/failure';
import { CANCELLED, failedWith, type RunStatus, SUCCEEDED } from '../../domain/run/status';
import { ofType, type RunEnd, started, type StoredRun } from '../../domain/run/stored';
import { loadChildren } from '../../store/children';
import type { Db } from '../../store/database';
import { loadJudges } from '../../store/receipts';
import { recordCommit } from '../../store/run-state';
import { loadRun } from '../../store/runs';
import { findChanges } from '../../store/work';
import { activateRun, endRun, endUnlessEnded } from '../runs/lifecycle';
import { lockAwakeRun, type Progress, startAndWait } from '../runs/progress';
import { workspaceRedactor } from '../secrets/secrets';
import type { Services } from '../services';
import { storeCommit } from '../work/commits';
import { commitAs } from '../work/merge';
import { mergeTrees } from '../work/merge-tree';
import { mirrorWith } from '../work/mirror';
import { remoteOf } from '../work/repository';
import { openSource } from '../work/source';
import { enterGate, type MergedCheck, tryOf } from './gates';

type BaseCheck = StoredRun<'base_check'>;

type Step = { type: 'finished'; status: RunStatus } | { type: 'merge'; check: BaseCheck } | { type: 'wait' };

const ADVICE = "Bring the pull request's branch up to date with its base.";

/** Makes every move that is due, and names the unfinished gates that were created after `after`. */
export async function advanceBaseCheck(
  services: Services,
  runId: string,
  after: number,
  signal: AbortSignal,
): Promise<Progress> {
  for (;;) {
    const step = await services.db.$transaction((tx) => decideStep(tx, runId));
    if (step.type === 'finished') return { finished: step.status };
    if (step.type === 'wait') return startAndWait(services.db, runId, after);
    await mergeWithBase(services, step.check, signal);
  }
}

/** Carries out the moves that need only Postgres. */
async function decideStep(tx: Db, runId: string): Promise<Step> {
  const check = ofType(await lockAwakeRun(tx, runId), 'base_check');
  if (check.finishedAt) return { type: 'finished', status: check.status };
  if (check.status === 'queued') await activateRun(tx, check, 'running');
  const finish = async (end: RunEnd): Promise<Step> => {
    await endRun(tx, check, end);
    return { type: 'finished', status: end.status };
  };

  const gates = await loadChildren(tx, runId);
  if (gates.some(({ finishedAt }) => !finishedAt)) return { type: 'wait' };
  if (check.cancelRequestedAt ?? gates.some(({ status }) => status === 'cancelled')) return finish(CANCELLED);
  const { commit } = check;
  if (!commit) return { type: 'merge', check };

  const merged = { ...started(check), commit };
  const move = moveInCheck(check.spec.gateRunIds.length, gates.map(tryOf));
  if (move.type === 'end') return finish(await conclude(tx, merged, move));
  await enterGate(tx, merged, move, gates);
  return { type: 'wait' };
}

/** The merge is only checked, and never pushed. */
async function mergeWithBase(services: Services, check: BaseCheck, signal: AbortSignal): Promise<void> {
  const { db } = services;
  const { projectId, spec, createdAt } = check;
  await mirrorWith(projectId, await remoteOf(services, check), spec.head, signal);
  await using source = await openSource(services, check, signal);
  const base = { name: spec.base, commit: source.origin };

  const { tree, conflicts } = await mergeTrees(source, spec.head, base);
  if (conflicts.length > 0) {
    const message = describeConflict(base, conflicts.map(await workspaceRedactor(services, check)));
    await endUnlessEnded(db, check.id, failedAs({ standing: 'conflict' }, message));
    return;
  }
  const message = `Merge branch ${base.name}`;
  const commit = await commitAs(source, {
    tree,
    parents: [spec.head, base.commit],
    message,
    date: createdAt,
  });
  await storeCommit(services, check, source, commit);
  const changes = await findChanges(db, projectId, { from: base.commit, to: commit });
  await recordCommit(db, check, { commit, changes });
}

async function conclude(
  db: Db,
  { id, spec, originCommit, commit }: MergedCheck,
  { standing, telling }: Extract<CheckMove, { type: 'end' }>,
): Promise<RunEnd> {
  if (!standing) return pick(await loadRun(db, telling?.id ?? id), 'status', 'outcome', 'failure');
  const base = nameBase({ name: spec.base, commit: originCommit });
  if (spec.gateRunIds.length === 0) {
    return {
      ...SUCCEEDED,
      message: `Merges cleanly with ${base}. No gate verifies it.`,
      output: { standing },
    };
  }

  const summary = summarizeReceipt(evidenceOf(commit, await loadJudges(db, id, commit)));
  if (standing === 'verified') {
    return { ...SUCCEEDED, message: `On ${base}: ${summary}`, output: { standing } };
  }
  const where = standing === 'base_failed' ? `${base}, which fails by itself` : base;
  return failedAs({ standing, gateRunId: telling?.id }, `On ${where}: ${summary}`);
}

function failedAs(output: BaseCheckOutput, message: string): RunEnd {
  const code = output.standing === 'conflict' ? 'merge_conflict' : 'command_failed';
  const advice =
    output.standing === 'base_failed' ? 'Mend the base. The work is checked again then.' : ADVICE;
  return { ...failedWith(failure(code, message, advice)), message, output };
}
