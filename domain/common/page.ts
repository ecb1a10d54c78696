import { z } from 'zod';

export interface Page<Item> {
  items: Item[];
  nextCursor: string | null;
}

export function pageOf<Item>(item: z.ZodType<Item>): z.ZodType<Page<Item>> {
  return z.object({ items: z.array(item), nextCursor: z.string().nullable() });
}

export const Cursor = z.string().regex(/^\d{1,15}$/, 'must be the nextCursor of an earlier page');

/** An id, or at least as much of its start as the UI and the CLI show. */
export const ShortId = z
  .string()
  .toLowerCase()
  .regex(/^[0-9a-f]{8}[0-9a-f-]{0,28}$/, 'must be an id, or at least its first 8 characters');

export const PageQuery = z.strictObject({
  limit: z.coerce.number().int().min(1).max(200).default(50),
  cursor: Cursor.optional(),
  idPrefix: z
    .string()
    .toLowerCase()
    .regex(/^[0-9a-f-]{1,36}$/, 'must be the start of an id')
    .optional(),
});
export type PageQuery = z.infer<typeof PageQuery>;

export const ArchivedFilter = z
  .enum(['false', 'true', 'any'])
  .default('false')
  .describe('Whether to list archived items instead, or both');
export type ArchivedFilter = z.infer<typeof ArchivedFilter>;

/** A filter that takes several values, as `a,b` or by repeating its name. */
export function anyOf<Value>(value: z.ZodType<Value>): z.ZodType<Value[] | undefined> {
  return z
    .preprocess((given) => (typeof given === 'string' ? given.split(',') : given), z.array(value))
    .optional();
}
