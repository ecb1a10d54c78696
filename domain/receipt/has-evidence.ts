import type { Run } from '../run/run';

/** Whether a run is shown with its receipt: an approval of one piece of work, or a workflow that has left some. */
export function hasEvidence({ spec, finishedAt, commit, originCommit }: Run): boolean {
  const isSettled =
    spec.type === 'human' ? !spec.candidates : spec.type === 'workflow' && finishedAt !== null;
  return isSettled && commit !== null && commit !== originCommit;
}
