import type { TypeName } from '../../domain/run/stored';
import { readType } from '../../store/runs';
import { advanceBatch } from '../batches/advance';
import { advanceProof } from '../proof/advance';
import { advanceBaseCheck } from '../pull-requests/advance';
import type { Services } from '../services';
import { advanceWorkflow } from '../workflows/advance';
import type { Progress } from './progress';

const STEPS: Partial<Record<TypeName, typeof advanceWorkflow>> = {
  batch: advanceBatch,
  proof: advanceProof,
  base_check: advanceBaseCheck,
};

/** For the types of run that have children. */
export async function advanceRun(
  services: Services,
  runId: string,
  after: number,
  signal: AbortSignal,
): Promise<Progress> {
  const advance = STEPS[await readType(services.db, runId)] ?? advanceWorkflow;
  return advance(services, runId, after, signal);
}
