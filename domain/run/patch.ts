// How the runner and the worker both make a patch, so that what fits in the sandbox also fits on the worker.

export const DIFF = ['diff', '--no-ext-diff', '--no-textconv', '--find-renames'];
export const PATCH = [...DIFF, '--binary', '--full-index'];

/** For all the work on one origin, which no one run's limit covers. */
export const MAX_PATCH_BYTES = 100 * 1024 * 1024;
