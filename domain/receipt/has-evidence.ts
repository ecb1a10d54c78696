import type { Run } from '../run/run';

/** Whether a run is shown with its receipt: an approval of one piece of work, a landing, or a workflow that has left some. */
export function hasEvidence({ spec, finishedAt, commit, originCommit }: Run): boolean {
  const hasEnded = (spec.type === 'workflow' || spec.type === 'batch') && finishedAt !== null;
  const isSettled = spec.type === 'human' ? !spec.candidates : hasEnded || spec.type === 'landing';
  return isSettled && commit !== null && commit !== originCommit;
}
