import { z } from 'zod';
import { FilePath, Side, Since } from './comment';

export const FileQuery = z.strictObject({
  path: FilePath.describe('A file that the diff shows'),
  side: Side.optional().describe('`old` is the file before the change. Default: `new`'),
  since: Since.optional().describe('As in `GET /runs/:id/diff`'),
});
export type FileQuery = z.infer<typeof FileQuery>;
