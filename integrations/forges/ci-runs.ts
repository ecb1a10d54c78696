// A run of a forge's own CI: a workflow run on GitHub, or a pipeline on GitLab.
import type { Check } from '../../domain/forge/forge';

export interface CiRun extends Check {
  id: number;
  workflow: string;
  /** The event and the branch that it ran for. */
  startedBy: string;
  isSkipped: boolean;
}

/**
 * The runs of a commit that still count. A run is replaced by a later one for the same event and branch,
 * and a cancelled run by any other of its workflow, as when a pull request's run cancels the push's.
 */
export function currentRuns<Run extends CiRun>(runs: Run[]): Run[] {
  const replaces = (other: Run, run: Run): boolean =>
    other.workflow === run.workflow &&
    !other.isSkipped &&
    ((other.startedBy === run.startedBy && other.id > run.id && other.state !== 'cancelled') ||
      (run.state === 'cancelled' && other.state !== 'cancelled'));
  return runs.filter((run) => !runs.some((other) => replaces(other, run)));
}

/**
 * The run as a check of its own, where its jobs do not show how it stands. A run with an invalid file or without
 * approval has no jobs, and a job that needs another is not listed until its turn.
 */
export function runAsCheck({ name, state, url, description }: CiRun, jobs: Check[]): Check[] {
  const isShown = state === 'succeeded' || jobs.some((job) => job.state === state);
  return isShown ? [] : [{ name, state, url, description }];
}
