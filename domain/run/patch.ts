// How the runner and the worker both make a patch, so that what fits in the sandbox also fits on the worker.

export const DIFF = ['diff', '--no-ext-diff', '--no-textconv', '--find-renames'];
export const PATCH = [...DIFF, '--binary', '--full-index'];
/** Git would head a hunk with the start of a line above it, which may be the start of a secret. */
export const PATCH_WITHOUT_HEADINGS = ['-c', 'diff.default.xfuncname=a^', ...PATCH];

/** For all the work on one origin, which no one run's limit covers. */
export const MAX_PATCH_BYTES = 100 * 1024 * 1024;
