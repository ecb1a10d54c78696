import { z } from 'zod';

export const ModelName = z
  .string()
  .regex(/^\w[\w.:/@[\]-]{0,199}$/, 'must be a model name, like claude-sonnet-4-6');
