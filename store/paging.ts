import type { ArchivedFilter, Page, PageQuery } from '../domain/common/page';

const ID_TEMPLATE = '00000000-0000-0000-0000-000000000000';

interface PageArguments<Where> {
  where: Where & { position?: { lt: bigint }; id?: { gte: string; lte: string } };
  orderBy: { position: 'desc' };
  take: number;
}

/** Newest first. One row more than asked for tells whether there is a next page. */
export function pageArguments<const Where>(query: PageQuery, where: Where): PageArguments<Where> {
  return {
    where: {
      ...where,
      ...(query.cursor && { position: { lt: BigInt(query.cursor) } }),
      ...(query.idPrefix && { id: startingWith(query.idPrefix) }),
    },
    orderBy: { position: 'desc' },
    take: query.limit + 1,
  };
}

export function toPage<Row extends { position: bigint }, Item>(
  rows: Row[],
  { limit }: PageQuery,
  toItem: (row: Row) => Item,
): Page<Item> {
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return { items: rows.slice(0, limit).map(toItem), nextCursor: last?.position.toString() ?? null };
}

/** As a range of ids, which the primary key's index serves. */
export function startingWith(idPrefix: string): { gte: string; lte: string } {
  return { gte: padId(idPrefix, '0'), lte: padId(idPrefix, 'f') };
}

function padId(prefix: string, filler: string): string {
  const digits = prefix.replaceAll('-', '');
  let next = 0;
  return ID_TEMPLATE.replace(/0/g, () => digits[next++] ?? filler);
}

export function archivedAt(filter: ArchivedFilter): { not: null } | null | undefined {
  return { true: { not: null }, false: null, any: undefined }[filter];
}

export function containing(
  search: string | undefined,
): { contains: string; mode: 'insensitive' } | undefined {
  // Prisma passes LIKE's wildcards through.
  return search ? { contains: search.replace(/[\\%_]/g, '\\$&'), mode: 'insensitive' } : undefined;
}

export function oneOf<Value>(values: Value[] | undefined): { in: Value[] } | undefined {
  return values && { in: values };
}
