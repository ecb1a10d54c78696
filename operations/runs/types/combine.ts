import { SUCCEEDED } from '../../../domain/run/status';
import { describeCombination } from '../../../domain/workflow/combination';
import { findChanges } from '../../../store/work';
import { combinePatches } from '../../work/combine';
import { type RunType, STEP } from './type';

/** Puts patches on top of each other. It succeeds although some clash: its parent decides what becomes of those. */
export const combine: RunType<'combine'> = {
  ...STEP,
  status: 'running',
  enter: () => undefined,

  settle: (run) => async (services, signal) => {
    const { commit, output } = await combinePatches(services, run, signal);
    const changes = await findChanges(services.db, run.projectId, { from: run.baseCommit, to: commit });
    return { ...SUCCEEDED, commit, changes, output, message: describeCombination(output) };
  },
};
