import { type FieldError, refuseFields } from '../../domain/common/refusal';
import type { Scope } from '../../domain/common/shapes';
import { counted } from '../../domain/common/text';
import { linesOf, type QuotedComment, quoteOf, type ReviewComment } from '../../domain/review/comment';
import type { Run } from '../../domain/run/run';
import { workspaceRedactor } from '../secrets/secrets';
import type { Services } from '../services';
import { openChange } from './open-change';

/** The comments with their lines from the run's commit, and without secrets. It runs git, so it belongs before any transaction. */
export async function quoteComments(
  services: Services,
  scope: Scope,
  run: Run,
  comments: ReviewComment[] = [],
): Promise<QuotedComment[]> {
  if (comments.length === 0) return [];
  const redact = await workspaceRedactor(services, scope);
  const quoted: QuotedComment[] = [];
  const errors: FieldError[] = [];
  let file: { key: string; lines: string[] | string } | undefined;

  for (const [index, comment] of comments.entries()) {
    const { path, line, endLine = line, side = 'new', since } = comment;
    const key = JSON.stringify([path, side, since]);
    if (file?.key !== key) file = { key, lines: await readLines(services, scope, run, comment) };
    const { lines } = file;
    const refuse = (field: keyof ReviewComment, why: string): void => {
      const message = `${path} ${why}${side === 'old' ? ' before the change' : ''}`;
      errors.push({ field: `comments.${index}.${field}`, message });
    };

    if (typeof lines === 'string') refuse('path', lines);
    else if (endLine <= lines.length) {
      const quote = redact(quoteOf(lines.slice(line - 1, endLine)));
      quoted.push({ ...comment, body: redact(comment.body), quote });
    } else refuse(line > lines.length ? 'line' : 'endLine', `has only ${counted(lines.length, 'line')}`);
  }
  if (errors.length > 0) throw refuseFields('invalid', errors);
  return quoted;
}

/** Or why the file has none. */
async function readLines(
  services: Services,
  scope: Scope,
  run: Run,
  { path, side = 'new', since }: ReviewComment,
): Promise<string[] | string> {
  using change = await openChange(services, scope, run, since);
  const file = await change.find(side, path);
  if (!file) return "is not among the run's files";
  const content = await change.read(file);
  if (content.includes(0)) return 'is a binary file';
  return linesOf(new TextDecoder().decode(content));
}
