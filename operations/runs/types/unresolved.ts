import { failure } from '../../../domain/run/failure';
import { failedWith } from '../../../domain/run/status';
import { type RunType, STEP } from './type';

/** Stands for a node whose settings could not be worked out. The engine fails it as it is entered. */
export const unresolved: RunType<'unresolved'> = {
  ...STEP,
  enter: () => undefined,
  settle: () => failedWith(failure('internal_error', 'The node has no settings')),
};
