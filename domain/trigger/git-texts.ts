// An event as an agent reads it.
import type { Check, LineComment, Review } from '../forge/forge';
import { fenced, paragraphs, shorten } from '../common/text';
import { describeLines } from '../review/comment';

const MAX_DESCRIPTION_LENGTH = 2000;

/** A part of a review. One about a file has its path, and its line in the new version if it has one. */
export interface Remark {
  text: string;
  path?: string;
  line?: number;
  /** The forge's, for a command on a line. */
  id?: number;
}

export function remarksIn(reviewer: string, { body, comments }: Review): Remark[] {
  const onLines = comments.map(({ path, line, body }) => ({
    text: `On ${path}${line ? `, line ${line}` : ''}:\n${body}`,
    path,
    line: line ?? undefined,
  }));
  return [{ text: paragraphs(`${reviewer} asks for changes.`, body) }, ...onLines];
}

export function textOfRemarks(remarks: Remark[]): string {
  return paragraphs(...remarks.map(({ text }) => text));
}

export function lineCommentText({ author, path, lines, quote }: LineComment, instruction: string): string {
  const place = `${JSON.stringify(path)}${lines ? `, ${describeLines({ path, ...lines })}` : ''}`;
  return [`${author} writes on ${place}:`, quote && fenced(quote), instruction].filter(Boolean).join('\n');
}

export function failedChecksText(checks: Check[]): string {
  return paragraphs(
    ...checks
      .filter(({ state }) => state === 'failed')
      .map(({ name, description, url, log }) =>
        [`The check ${name} failed.`, shorten(description, MAX_DESCRIPTION_LENGTH), url, log && fenced(log)]
          .filter(Boolean)
          .join('\n'),
      ),
  );
}
