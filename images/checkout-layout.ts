// Where a checkout's history and its files of Git LFS are, inside a sandbox.
import { OUT, WORK } from './layout';

/** A read-only part with the older objects of a long history. */
export const SHARED_HISTORY = '/runtree/history';
/** The checkout's first branches and tags, as git packs them. */
export const REFS_FILE = `${WORK}/job/refs`;
/** Git's remote helper for `origin`, and the refs that it lists. */
export const ORIGIN_HELPER = `${WORK}/job/origin.sh`;
export const ORIGIN_REFS_FILE = `${WORK}/job/origin-refs`;
/** Outside `.git`, which an agent may delete. */
export const LFS_STORE = `${OUT}/lfs`;
