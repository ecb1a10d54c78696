import { CANCELLED, failedWith } from '../../domain/run/status';
import type { Judgement, RunObservation } from '../runs/types/type';

/** A shell is judged as a command is, but neither its last exit code nor its time limit is a failure. */
export async function judgeShell(
  { exit, ...observed }: RunObservation,
  judgeCommand: (observed: RunObservation) => Promise<Judgement>,
): Promise<Judgement> {
  const end = {
    ...(await judgeCommand({ ...observed, exit: exit && { ...exit, exitCode: 0 } })),
    exitCode: exit?.exitCode,
  };
  if (end.failure?.code !== 'timeout') return end;
  if (observed.failure) return { ...end, ...failedWith(observed.failure) };
  return { ...end, ...CANCELLED, message: 'The shell reached its time limit' };
}
