// What Runtree says, in no service's markup.
import { shorten, storable } from '../common/text';

export interface Link {
  label: string;
  url: string;
}

/** `headline`, `note` and the links' labels are Runtree's own words. `title` and `text` may be anyone's. */
export interface Message {
  headline: string;
  /** The run that it is about. */
  runId?: string;
  title?: string;
  text?: string;
  note?: string;
  links?: Link[];
  approval?: { runId: string; choices: string[] };
  /** An agent's. Its last link is the one of `answerLink`. */
  question?: { id: string; choices: string[] };
}

export interface Button {
  label: string;
  data: string;
}

const CUT = '\n… Cut here. Runtree has the rest.';
const MAX_LABEL_LENGTH = 64;
const UUID = '[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}';

export const QUESTION_HEADLINE = 'The agent has a question';

/** Without control characters, and those that reverse the direction of text. */
export function plain(text: string): string {
  return storable(text)
    .replace(/\r\n?/g, '\n')
    .replace(/[^\P{Cc}\n\t]|[\u202A-\u202E\u2066-\u2069]/gu, '')
    .trim();
}

/** Anyone's text on one line, so that none of it can pass for a row or a heading. */
export function oneLine(text: string, maxLength = Infinity): string {
  return shorten(plain(text).replace(/\s+/g, ' '), maxLength);
}

/** The untrusted part of a message, which each service is given as literal text. */
export function quoteOf({ title, text }: Message): string {
  return plain([title, text].filter(Boolean).join('\n\n'));
}

export function cut(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  return text.slice(0, maxLength - CUT.length).replace(/[\uD800-\uDBFF]$/, '') + CUT;
}

/** For a mail's subject, or a phone's lock screen. */
export function summaryOf({ headline, title }: Message): string {
  return title ? `${headline}: ${plain(title).replace(/\s+/g, ' ')}` : headline;
}

export function footerOf({ note, links = [] }: Message, writeUrl = (url: string): string => url): string {
  return [note, ...links.map(({ label, url }) => `${label}: ${writeUrl(url)}`)].filter(Boolean).join('\n');
}

/** A button names its choice by number, since Telegram gives it 64 bytes. The choices never change. */
export function buttonRows({ approval, question }: Message, perRow: number, maxRows: number): Button[][] {
  const asked = approval ?? question;
  if (!asked) return [];
  const subject = 'runId' in asked ? asked.runId : `q:${asked.id}`;
  const buttons = asked.choices.map((choice, index) => ({
    label: shorten(plain(choice), MAX_LABEL_LENGTH) || `#${index + 1}`,
    data: `${subject}:${index}`,
  }));
  const length = Math.min(Math.ceil(buttons.length / perRow), maxRows);
  return Array.from({ length }, (_, row) => buttons.slice(row * perRow, (row + 1) * perRow));
}

/** `id` is that of the approval's run, or of the question. */
export function readButton(
  data: string,
): { of: 'approval' | 'question'; id: string; index: number } | undefined {
  const [, isQuestion, id, index] = new RegExp(`^(q:)?(${UUID}):(\\d{1,3})$`).exec(data) ?? [];
  return id ? { of: isQuestion ? 'question' : 'approval', id, index: Number(index) } : undefined;
}

export function answerLink(runUrl: string, questionId: string): Link {
  return { label: 'Answer', url: `${runUrl}?question=${questionId}` };
}

/** The question in a message that Runtree has sent. Only its first and last lines are read, which no agent writes. */
export function questionIn(sent: string): string | undefined {
  if (!sent.startsWith(`${QUESTION_HEADLINE}\n`)) return undefined;
  return new RegExp(`\\?question=(${UUID})$`).exec(sent)?.[1];
}
