import { loadRun } from '../../store/runs';
import { advanceProof } from '../proof/advance';
import type { Services } from '../services';
import { advanceWorkflow } from '../workflows/advance';
import type { Progress } from './progress';

/** For the two types of run that have children. */
export async function advanceRun(
  services: Services,
  runId: string,
  after: number,
  signal: AbortSignal,
): Promise<Progress> {
  const { type } = await loadRun(services.db, runId);
  return (type === 'proof' ? advanceProof : advanceWorkflow)(services, runId, after, signal);
}
