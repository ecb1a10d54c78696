import type { Db } from '../store/database';
import type { Services } from './services';

/** Makes an operation of a store function that needs nothing more than the database. */
export function onDatabase<Args extends unknown[], Result>(query: (db: Db, ...args: Args) => Result) {
  return ({ db }: Services, ...args: Args): Result => query(db, ...args);
}
