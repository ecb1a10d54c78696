import type { RunStatus } from '../../domain/run/status';
import { loadRun } from '../../store/runs';
import { finishRun, type RunObservation, sandboxEnd } from '../runs/finish';
import type { Services } from '../services';
import type { Wait } from './postpone';
import { publish, type Pusher } from './publish';

/** Gives a run its verdict. The git workflow of a task that is about to succeed is carried out first. */
export async function publishAndFinish(
  services: Services,
  push: Pusher,
  runId: string,
  observed: RunObservation,
  signal: AbortSignal,
): Promise<RunStatus | Wait> {
  const finish = (added = {}): Promise<RunStatus> => finishRun(services, runId, { ...observed, ...added });
  const { spec, ...run } = await loadRun(services.db, runId);
  if (spec.type !== 'sandbox' || spec.gitWorkflow === 'none') return finish();
  if (run.finishedAt ?? run.cancelRequestedAt ?? observed.cancelled) return finish();
  if ((await sandboxEnd(services.db, { ...run, spec }, observed)).status !== 'succeeded') return finish();

  const published = await publish(services, push, { ...run, spec }, spec, signal);
  return 'waitMs' in published
    ? published
    : finish({ failure: published.failure, message: published.message });
}
