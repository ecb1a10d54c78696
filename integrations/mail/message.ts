import { hash } from 'node:crypto';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import type { SplitterChunk } from '@zone-eu/mailsplit';
import type { AddressObject, ParsedMail } from 'mailparser';
import { KB } from '../../domain/common/text';
import { attachmentNames } from '../../domain/trigger/email';

const MAX_HEAD_BYTES = 128 * KB;
const AS_WRITTEN = { skipTextToHtml: true, skipTextLinks: true, skipImageLinks: true, keepCidLinks: true };

/** Addresses are in lower case. */
export interface Heading {
  from: string[];
  recipients: string[];
  subject: string;
  date: Date | undefined;
  messageId: string | null;
  headers: { key: string; line: string }[];
}

export interface Content {
  body: string;
  files: { name: string; content: Buffer }[];
}

/** Undefined if the headers are over the size limit. */
export function splitMessage(source: Buffer): { head: Buffer; body: Buffer } | undefined {
  const gap = source.toString('latin1', 0, MAX_HEAD_BYTES).search(/\n\r?\n/);
  if (gap < 0 && source.length > MAX_HEAD_BYTES) return undefined;
  const end = gap < 0 ? source.length : gap + 1;
  return { head: source.subarray(0, end), body: source.subarray(end) };
}

export async function readHeading(head: Buffer | string): Promise<Heading> {
  const { simpleParser } = await import('mailparser');
  const mail = await simpleParser(Buffer.concat([Buffer.from(head), Buffer.from('\r\n')]));
  const headers = [...mail.headerLines];
  // The parser replaces an unreadable date with the present time, so such a message would never be too old.
  const written = Date.parse(headers.find(({ key }) => key === 'date')?.line.replace(/^[^:]*:/, '') ?? '');
  return {
    from: addressesIn(mail.from),
    recipients: addressesIn(mail.to, mail.cc),
    subject: mail.subject ?? '',
    date: Number.isNaN(written) ? undefined : new Date(written),
    messageId: mail.messageId ?? null,
    headers,
  };
}

export async function readContent(source: Buffer): Promise<Content> {
  const { simpleParser } = await import('mailparser');
  const mail = await simpleParser(await withFilesAttached(source), AS_WRITTEN);
  const names = attachmentNames(mail.attachments.map(({ filename }) => filename));
  return {
    body: (await textOf(mail)).replaceAll('\r\n', '\n').trim(),
    files: mail.attachments.map(({ content }, index) => ({ name: names[index] ?? '', content })),
  };
}

/** The same for every copy that the signature fits: DKIM lets white space and unsigned headers change. */
export function fingerprint({ from, date, subject }: Heading, body: Buffer): string {
  return hash('sha256', [from, date?.getTime(), subject, body.toString('latin1')].join().replace(/\s+/g, ''));
}

/** Mail programs send logs and patches inline, and the parser would paste those into the text. */
async function withFilesAttached(source: Buffer): Promise<Buffer> {
  const { Joiner, Splitter } = await import('@zone-eu/mailsplit');
  async function* attach(chunks: AsyncIterable<SplitterChunk>): AsyncGenerator<SplitterChunk> {
    for await (const chunk of chunks) {
      if (chunk.type === 'node' && !chunk.root && chunk.filename && chunk.headers) {
        const parameters = /;.*/s.exec(chunk.headers.getFirst('content-disposition'))?.[0] ?? '';
        chunk.headers.update('Content-Disposition', `attachment${parameters}`);
      }
      yield chunk;
    }
  }
  return pipeline(Readable.from([source]), new Splitter(), attach, new Joiner(), buffer);
}

/** The parser's own conversion breaks lines and capitalises headings, and passes over HTML beside an attachment. */
async function textOf({ text, html, headerLines }: ParsedMail): Promise<string> {
  const isHtml = headerLines.some(({ line }) => /^content-type:\s*text\/html/i.test(line));
  if (!html || (text?.trim() && !isHtml)) return text ?? '';
  const { htmlToText } = await import('html-to-text');
  return htmlToText(html, {
    wordwrap: false,
    limits: { maxDepth: 200 },
    selectors: [
      ...['h1', 'h2', 'h3', 'h4', 'h5', 'h6'].map((selector) => ({
        selector,
        options: { uppercase: false },
      })),
      { selector: 'img', format: 'skip' },
      { selector: 'a', options: { hideLinkHrefIfSameAsText: true } },
      { selector: 'tr', format: 'block', options: { leadingLineBreaks: 1, trailingLineBreaks: 1 } },
      ...['td', 'th'].map((selector) => ({ selector, format: 'inlineSurround', options: { suffix: ' ' } })),
    ],
  });
}

function addressesIn(...fields: (AddressObject | AddressObject[] | undefined)[]): string[] {
  return fields
    .flat()
    .flatMap((field) => field?.value ?? [])
    .flatMap((entry) => entry.group ?? entry)
    .flatMap(({ address }) => address?.toLowerCase() || []);
}
