import { someOf } from '../common/text';

const MAX_NAMED = 5;

/** Such as "a, b, c, d, e and 3 more". */
export function named(names: string[]): string {
  return someOf(names.slice(0, MAX_NAMED), names.length);
}
