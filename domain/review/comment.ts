import { z } from 'zod';
import { document, fenced, formatBytes, KB, shorten } from '../common/text';

export const MAX_COMMENTS = 100;
/** For one comment, and for all of a review's together. */
export const MAX_COMMENT_BYTES = 64 * KB;
const MAX_PATH_BYTES = 4 * KB;
const MAX_QUOTE_LENGTH = 2 * KB;

export const Side = z.enum(['old', 'new']);
export type Side = z.infer<typeof Side>;

const NO_SINCE = 'must be "origin", or the id of a run';
export const Since = z.union([z.literal('origin'), z.guid(NO_SINCE)], NO_SINCE);
export const FilePath = document(MAX_PATH_BYTES).min(1, 'must not be empty');
const LineNumber = z.int32().min(1);

const fields = {
  path: FilePath.describe("From the repository's root"),
  line: LineNumber,
  endLine: LineNumber.optional().describe('For a range, which begins at `line`'),
  side: Side.optional().describe('`old` counts the lines before the change. Default: `new`'),
  since: Since.optional().describe('For the old side: the diff that it is of, as in `GET /runs/:id/diff`'),
  body: document(MAX_COMMENT_BYTES).regex(/\S/, 'must not be empty'),
};

/** What a person says of some lines of a run's commit. */
export const ReviewComment = z
  .strictObject(fields)
  .refine(({ line, endLine = line }) => endLine >= line, {
    path: ['endLine'],
    error: 'must not be before `line`',
  })
  .meta({ id: 'ReviewComment' });
export type ReviewComment = z.infer<typeof ReviewComment>;

export const ReviewComments = z
  .array(ReviewComment)
  .max(MAX_COMMENTS, { error: `must be at most ${MAX_COMMENTS} comments`, abort: true })
  .refine(
    (all) => new TextEncoder().encode(all.map(({ body }) => body).join('')).length <= MAX_COMMENT_BYTES,
    {
      error: `must be at most ${formatBytes(MAX_COMMENT_BYTES)} of text together`,
      params: { tooLarge: true },
    },
  );

/** A comment as it is stored. */
export const QuotedComment = z
  .object({ ...fields, quote: z.string().describe('Its lines, which Runtree has read from the commit') })
  .meta({ id: 'QuotedComment' });
export type QuotedComment = z.infer<typeof QuotedComment>;

export type Place = Omit<ReviewComment, 'body'>;

/** As git counts them. */
export function linesOf(text: string): string[] {
  const lines = text.split(/\r?\n/);
  return lines.at(-1) === '' ? lines.slice(0, -1) : lines;
}

export function quoteOf(lines: string[]): string {
  return shorten(lines.join('\n'), MAX_QUOTE_LENGTH);
}

/** Such as "line 3" or "lines 3 to 5 before the change". */
export function describeLines({ line, endLine = line, side }: Partial<Place> & Pick<Place, 'line'>): string {
  const lines = endLine > line ? `lines ${line} to ${endLine}` : `line ${line}`;
  return side === 'old' ? `${lines} before the change` : lines;
}

/** The comments as an agent reads them. Empty if there are none. */
export function describeComments(comments: QuotedComment[] = []): string {
  return comments
    .map((comment, index) => {
      const { path, quote, body } = comment;
      // In JSON, since a file's name may hold a line break.
      const place = `${JSON.stringify(path)}, ${describeLines(comment)}`;
      return `Review comment ${index + 1} of ${comments.length}, on ${place}:\n${fenced(quote)}\n${body.trim()}`;
    })
    .join('\n\n');
}

/** A decision keeps its comments as its run's output. */
export function commentsOf({ kind, output }: { kind: string; output: unknown }): QuotedComment[] {
  return (kind === 'human' && (output as { comments: QuotedComment[] } | null)?.comments) || [];
}
