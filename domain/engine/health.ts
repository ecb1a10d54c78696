import { z } from 'zod';

export const Check = z.object({
  name: z.string(),
  status: z.enum(['ok', 'warning', 'failed']),
  detail: z.string().describe('What was found and, unless it is ok, the fix'),
});
export type Check = z.infer<typeof Check>;

export const Health = z.object({ checks: z.array(Check) }).meta({ id: 'Health' });
export type Health = z.infer<typeof Health>;

export function passed(name: string, detail: string): Check {
  return { name, status: 'ok', detail };
}

/** Of an engine whose default image is being built, or could not be. */
export function unfinishedImage({ checks }: Health): Check | undefined {
  return checks.find(({ name, status }) => name === 'image' && status !== 'ok');
}

export function failed(name: string, detail: string): Check {
  return { name, status: 'failed', detail };
}
