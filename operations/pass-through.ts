import type { Db } from '../store/database';
import type { Services } from './services';

/** An operation that is only a query. The API calls it so, since it may not import the store. */
export function passThrough<Args extends unknown[], Result>(
  query: (db: Db, ...args: Args) => Result,
): (services: Services, ...args: Args) => Result {
  return ({ db }, ...args) => query(db, ...args);
}
