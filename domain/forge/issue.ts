import { z } from 'zod';
import { Timestamp, WebUrl } from '../common/shapes';
import { type Comment, GHOST, isOwnText, type Issue, type IssueSummary } from './forge';
import { counted, KB, line, shorten, storable } from '../common/text';

const MAX_BODY_LENGTH = 64 * KB;
const MAX_COMMENT_LENGTH = 8 * KB;
const MAX_COMMENTS = 30;

export const IssueLink = z
  .strictObject({
    url: WebUrl.optional(),
    number: z.int().positive().optional(),
    title: line(500).optional(),
  })
  .refine((issue) => issue.url !== undefined || issue.number !== undefined, 'must have a url or a number')
  .meta({ id: 'IssueLink' });
export type IssueLink = z.infer<typeof IssueLink>;

/** What an issue said when a person gave it to Runtree: by a label, a command, or by starting a run on it. */
export const Handover = z.object({ at: Timestamp, title: z.string(), body: z.string() });
export type Handover = z.infer<typeof Handover>;
export type Wording = Omit<Handover, 'at'>;

/** An issue as an agent gets it. */
export const IssueText = z.object({
  number: z.int(),
  url: z.string(),
  title: z.string(),
  author: z.string(),
  labels: z.array(z.string()),
  body: z.string(),
  comments: z.array(z.object({ author: z.string(), body: z.string() })),
  handedOverAt: Timestamp.optional(),
  withheldComments: z
    .int()
    .optional()
    .describe('How many comments were left out, since nobody vouches for them'),
  editedSince: z.boolean().optional().describe('The title or body on the forge is no longer this one'),
});
export type IssueText = z.infer<typeof IssueText>;

export const Label = line(255);

export const IssueQuery = z.strictObject({
  search: line(200).optional().describe('Words, or a number. Without it, the newest'),
  label: Label.optional().describe('Lists all that have this label, oldest first'),
});
export type IssueQuery = z.infer<typeof IssueQuery>;

/** Reads `12`, `#12` or an address. */
export function parseIssue(typed: string): IssueLink {
  const text = typed.trim();
  const [, bare, inUrl] = /^#?(\d+)$|\/issues\/(\d+)\b/.exec(text) ?? [];
  return bare ? { number: Number(bare) } : { url: text, number: inUrl ? Number(inUrl) : undefined };
}

export function linkTo({ number, url, title }: IssueSummary): IssueLink {
  return { number, url, title: IssueLink.shape.title.safeParse(title).data };
}

/** The number that a link has in this repository. A link to any other place has none. */
export function issueNumberIn(repository: string, { url, number }: IssueLink): number | undefined {
  if (!url) return number;
  const [, path, found] =
    /^(.+?)(?:\/-)?\/(?:issues|work_items)\/(\d+)\/?$/.exec(new URL(url).pathname) ?? [];
  return path?.toLowerCase().endsWith(`/${repository.toLowerCase()}`) ? Number(found) : undefined;
}

/** Made storable, and cut to the size limit. */
export function wordingOf({ title, body }: Wording): Wording {
  return { title: storable(title), body: shorten(storable(body), MAX_BODY_LENGTH) };
}

export function handoverOf(wording: Wording, at: string): Handover {
  return { ...wordingOf(wording), at: new Date(at).toISOString() };
}

/** The issue as it was handed over, with the comments of its author up to then, and those of the `writers`. */
export function issueText(issue: Issue, { at, title, body }: Handover, writers: Set<string>): IssueText {
  const { number, url, author, labels } = issue;
  // Forges give times in whole seconds, so a comment from the second of the handover may have come after it.
  const wasThere = (comment: Comment): boolean => Date.parse(comment.changedAt) < Date.parse(at);
  const isByAuthor = (comment: Comment): boolean =>
    comment.author === author && author.toLowerCase() !== GHOST;
  const comments = issue.comments.filter((comment) => !isOwnText(comment.body));
  const admitted = comments.filter(
    (comment) => writers.has(comment.author) || (isByAuthor(comment) && wasThere(comment)),
  );
  const now = wordingOf(issue);
  return {
    ...{ number, url, author, labels, title, body },
    comments: admitted.slice(-MAX_COMMENTS).map((comment) => ({
      author: comment.author,
      body: shorten(storable(comment.body), MAX_COMMENT_LENGTH),
    })),
    handedOverAt: at,
    withheldComments: comments.length - admitted.length,
    editedSince: now.title !== title || now.body !== body,
  };
}

/** What was left out, in sentences. */
export function describeWithheld({ number, withheldComments, editedSince }: IssueText): string[] {
  const sentences = [
    withheldComments &&
      `Withheld from the issue #${number}: ${counted(withheldComments, 'comment')}. Only its author's up to the handover are passed on, and those of people who are known to have write access.`,
    editedSince && `The issue #${number} was edited after it was handed over. The earlier text is passed on.`,
  ];
  return sentences.flatMap((sentence) => sentence || []);
}
