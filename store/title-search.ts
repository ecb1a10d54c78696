import type { Db } from './database';
import { containing } from './paging';

interface TitleFilter {
  title: ReturnType<typeof containing> | { not: '' };
}

/** The condition of the indexes of trigrams. Postgres uses them only for a query that repeats it. */
const INDEXED: TitleFilter = { title: { not: '' } };

/**
 * The filters for runs or tasks with this text in their title. For a text without a trigram, Postgres would read the
 * whole index and then every row, so it gets no index. The database's locale decides what a letter is.
 */
export async function titleFilters(db: Db, search: string | undefined): Promise<TitleFilter[]> {
  if (!search) return [];
  const [{ hasTrigram }] = await db.$queryRaw<[{ hasTrigram: boolean }]>`
    SELECT ${search}::text ~ '[[:alnum:]]{3}' AS "hasTrigram"`;
  return [{ title: containing(search) }, ...(hasTrigram ? [INDEXED] : [])];
}
