import { readType } from '../../store/batches';
import { advanceBatch } from '../batches/advance';
import { advanceProof } from '../proof/advance';
import type { Services } from '../services';
import { advanceWorkflow } from '../workflows/advance';
import type { Progress } from './progress';

/** For the types of run that have children. */
export async function advanceRun(
  services: Services,
  runId: string,
  after: number,
  signal: AbortSignal,
): Promise<Progress> {
  const type = await readType(services.db, runId);
  const advance = type === 'batch' ? advanceBatch : type === 'proof' ? advanceProof : advanceWorkflow;
  return advance(services, runId, after, signal);
}
