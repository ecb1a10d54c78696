import { randomBytes } from 'node:crypto';

export const madeUp = (length) => `aZ${randomBytes(length).toString('hex')}`.slice(0, length);

/** Shaped like a GitHub token. None is written out in a file, where a scanner would find it. */
export const madeUpToken = () => ['ghp', madeUp(36)].join('_');
