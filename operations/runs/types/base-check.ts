import { PARENT, type RunType } from './type';

/** A pull request's work, verified again on a newer base. It is only ever the root of a tree. */
export const baseCheck: RunType<'base_check'> = {
  enter: () => undefined,
  // Its gates end it: see operations/pull-requests/advance.ts.
  ...PARENT,
};
