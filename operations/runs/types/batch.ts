import { PARENT, type RunType } from './type';

/** A backlog whose items are worked apart, and land together. It is only ever the root of a tree. */
export const batch: RunType<'batch'> = {
  enter: () => undefined,
  // Its rounds end it: see operations/batches/advance.ts.
  ...PARENT,
};
