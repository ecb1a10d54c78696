import { z } from 'zod';
import { line } from '../../domain/common/text';

/** What a request came through. Runs and the audit log record it as `channel`. */
export const ClientKind = z.enum(['api', 'cli', 'web', 'mcp']);
export type ClientKind = z.infer<typeof ClientKind>;

export const RunHeaders = z.object({
  'idempotency-key': line(255)
    .optional()
    .describe('A repeat with the same key answers with the run that the first started'),
  'runtree-channel': ClientKind.default('api').describe("Recorded in the run's triggerContext"),
});
