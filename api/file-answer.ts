// Sends a file that a sandbox or a repository made. Nothing in it may run in Runtree's origin.
import { basename } from 'node:path/posix';
import type { Readable } from 'node:stream';
import type { Request, Response } from 'express';
import { viewOf } from '../domain/artifact/artifact';

export interface FileAnswer {
  name: string;
  mediaType: string;
  size: number;
  sha256?: string;
  /** `end` is the first byte after the range. */
  read: (range: { start: number; end: number }) => Readable;
}

const SVG = 'image/svg+xml';

/** Sets the status and the headers, and returns the bytes to send. Undefined if the file has none that were asked for. */
export function startFileAnswer(
  response: Response,
  file: FileAnswer,
): { stream: Readable; length: number } | undefined {
  const { name, mediaType, size, sha256 } = file;
  const view = viewOf(file);
  const tag = sha256 && `"${sha256}"`;
  const asked = rangeOf(response.req, size, tag);
  if (asked === 'none') {
    response.status(416).set('Content-Range', `bytes */${size}`);
    return undefined;
  }

  // An SVG's scripts do not run in an <img>, which ignores this header.
  response.attachment(basename(name));
  if (view && mediaType !== SVG) {
    response.set('Content-Disposition', response.get('Content-Disposition')?.replace('attachment', 'inline'));
  }
  // Under its own type, a script or a style sheet could be loaded into Runtree's pages.
  const type = view === 'text' ? 'text/plain; charset=utf-8' : view ? mediaType : 'application/octet-stream';
  response.set({
    'Content-Type': type,
    'Content-Security-Policy': "sandbox; default-src 'none'; style-src 'unsafe-inline'",
    'Accept-Ranges': 'bytes',
    ...(tag && { ETag: tag }),
  });
  const range = asked ?? { start: 0, end: size };
  if (asked) response.status(206).set('Content-Range', `bytes ${range.start}-${range.end - 1}/${size}`);
  return { stream: file.read(range), length: range.end - range.start };
}

/** Undefined for the whole file, which also answers a malformed header or several ranges. */
function rangeOf(
  request: Request,
  size: number,
  tag?: string,
): { start: number; end: number } | 'none' | undefined {
  if (![undefined, tag].includes(request.get('If-Range'))) return undefined;
  const ranges = request.range(size, { combine: true });
  if (ranges === -1) return 'none';
  if (typeof ranges !== 'object' || ranges.type !== 'bytes') return undefined;
  const [first, second] = ranges;
  return first && !second ? { start: first.start, end: first.end + 1 } : undefined;
}
