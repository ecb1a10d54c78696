import { z } from 'zod';
import { Id } from '../common/shapes';

export const Organisation = z
  .object({ id: Id, name: z.string(), isOwner: z.boolean().describe('Whether you own it') })
  .meta({ id: 'Organisation' });
export type Organisation = z.infer<typeof Organisation>;
