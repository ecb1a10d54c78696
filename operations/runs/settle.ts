import { isRecord } from '../../domain/common/json';
import type { SandboxSpec, StepSpec } from '../../domain/run/spec';
import { failedWith, type RunStatus, SUCCEEDED } from '../../domain/run/status';
import { settle, type StepEnd } from '../../domain/workflow/step';
import type { Db } from '../../store/database';
import { setWakeDue } from '../../store/run-state';
import { loadRun, lockRun, type StoredRun } from '../../store/runs';
import { takeSignal } from '../../store/signals';
import { readLinkedIssue } from '../issues/read-issue';
import { activateRun, endRun } from './lifecycle';
import { awaitChecks } from '../publishing/await-checks';
import { publish, type Pusher } from '../publishing/publish';
import type { Services } from '../services';
import { gatesBinding } from '../workflows/recheck';

export type Settlement = { finished: RunStatus } | { waitMs: number | null };

/** A sandbox's spec comes here only with work that is done, and still to be published. */
type StepRun = StoredRun<StepSpec | SandboxSpec>;

/** A step that needs the remote or the forge, and so must not hold the tree's lock. `end` is how it means to end. */
interface Errand {
  run: StepRun;
  end: StepEnd;
}

/** Ends a step if its time has come. A decision or a cancellation that was recorded first has ended it already. */
export async function settleStep(
  services: Services,
  push: Pusher,
  runId: string,
  signal: AbortSignal,
): Promise<Settlement> {
  const { db } = services;
  const errand = await db.$transaction((tx) => settleAlone(tx, runId));
  if (!('run' in errand)) return errand;

  const end = await runErrand(services, push, errand, signal);
  if ('waitMs' in end) return end;
  return db.$transaction(async (tx) => {
    const run = await lockRun(tx, runId);
    if (!run.finishedAt) await endRun(tx, run, end);
    return { finished: run.finishedAt ? run.status : end.status };
  });
}

async function settleAlone(tx: Db, runId: string): Promise<Settlement | Errand> {
  let run: StepRun = await lockRun(tx, runId);
  await setWakeDue(tx, [runId], false);
  if (run.finishedAt) return { finished: run.status };

  const { spec, trail, startedAt } = run;
  if (!startedAt) {
    await activateRun(tx, run, ['if', 'end', 'sandbox'].includes(spec.type) ? 'running' : 'waiting');
    run = await loadRun(tx, runId);
  }
  if (spec.type === 'checks') return { run, end: SUCCEEDED };
  if (spec.type === 'sandbox') {
    return { run, end: { ...SUCCEEDED, output: (await loadRun(tx, run.reusedFromRunId ?? runId)).output } };
  }

  const signal = spec.type === 'signal' && (await takeSignal(tx, run, spec.signal));
  const elapsedMs = startedAt ? Date.now() - Date.parse(startedAt) : 0;
  const gates = spec.type === 'end' ? await gatesBinding(tx, run, spec) : [];
  const end = signal
    ? { ...SUCCEEDED, output: signal.body }
    : settle(spec, { commit: run.commit ?? '', trail, gates }, elapsedMs);
  if ('waitMs' in end) return end;
  if (spec.type === 'end' && spec.gitWorkflow !== 'none' && end.failure?.code !== 'unchecked_commit') {
    return { run, end };
  }
  await endRun(tx, run, end);
  return { finished: end.status };
}

async function runErrand(
  services: Services,
  push: Pusher,
  { run, end }: Errand,
  signal: AbortSignal,
): Promise<StepEnd | { waitMs: number }> {
  const { spec } = run;
  if (spec.type === 'checks') return awaitChecks(services, run, spec.timeoutSeconds);
  if (!('gitWorkflow' in spec)) return end;
  // The issue has heard of the run whose work this is, and should hear of this one.
  if (run.input.issue) await readLinkedIssue(services, run, signal);

  const published = await publish(services, push, run, spec, signal);
  if ('waitMs' in published) return published;
  const { failure, message, pullRequest = null } = published;
  if (failure) return { ...end, ...failedWith(failure), message: null };
  const { output = null } = end;
  const showsLink =
    spec.type === 'end' && spec.gitWorkflow === 'pull_request' && (output === null || isRecord(output));
  return {
    ...end,
    message: [end.message, message].filter(Boolean).join('\n') || null,
    output: showsLink ? { ...output, pullRequest } : output,
  };
}
