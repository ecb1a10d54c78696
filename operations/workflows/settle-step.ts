import type { StepSpec } from '../../domain/spec';
import { type RunStatus, SUCCEEDED } from '../../domain/status';
import { settle } from '../../domain/workflow/step';
import { appendOnce } from '../../store/events';
import { setWakeDue } from '../../store/run-state';
import { loadRun, lockRun } from '../../store/runs';
import { takeSignal } from '../../store/signals';
import { activateRun, endRun } from '../lifecycle';
import type { Services } from '../services';

export type Settlement = { finished: RunStatus } | { waitMs: number | null };

const NOT_PUSHED = 'Nothing was pushed: this version of Runtree leaves the work as the diff of this run.';

/** Ends a step if its time has come. A decision or a cancellation that was recorded first has ended it already. */
export async function settleStep({ db }: Services, runId: string): Promise<Settlement> {
  return db.$transaction(async (tx) => {
    let run = await lockRun<StepSpec>(tx, runId);
    await setWakeDue(tx, [runId], false);
    if (run.finishedAt) return { finished: run.status };

    const { spec, trail, startedAt } = run;
    if (!startedAt) {
      await activateRun(tx, run, spec.type === 'if' || spec.type === 'end' ? 'running' : 'waiting');
      run = await loadRun(tx, runId);
    }
    const signal = spec.type === 'signal' && (await takeSignal(tx, run, spec.signal));
    const elapsedMs = startedAt ? Date.now() - Date.parse(startedAt) : 0;
    const end = signal
      ? { ...SUCCEEDED, output: signal.body }
      : settle(spec, { commit: run.commit ?? '', trail }, elapsedMs);
    if ('waitMs' in end) return end;

    if (spec.type === 'end' && spec.gitWorkflow !== 'none' && end.failure?.code !== 'unchecked_commit') {
      await appendOnce(tx, run.rootRunId, 'not-pushed', [{ type: 'notice', text: NOT_PUSHED }]);
      await appendOnce(tx, runId, 'not-pushed', [{ type: 'notice', text: NOT_PUSHED }]);
    }
    await endRun(tx, run, end);
    return { finished: end.status };
  });
}
