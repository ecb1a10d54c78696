// Bedrock streams a reply as binary messages, each of which begins with its length.
import type { Message } from '@smithy/eventstream-codec';
import { isRecord, parseJson } from '../../../domain/common/json';
import { MB } from '../../../domain/common/text';

const LENGTH_BYTES = 4;
/** The format's own limit is a little less. */
const MAX_MESSAGE_BYTES = 32 * MB;

/** Takes the stream in chunks, and gives the events in it as Anthropic's own API would send them. */
export async function eventReader(): Promise<(chunk: Buffer) => unknown[]> {
  const { codec } = await import('./aws.js');
  let rest: Buffer = Buffer.alloc(0);
  return (chunk) => {
    const events: unknown[] = [];
    rest = Buffer.concat([rest, chunk]);
    while (rest.length >= LENGTH_BYTES) {
      const length = rest.readUInt32BE();
      if (length > MAX_MESSAGE_BYTES) throw new Error('The reply is no event stream');
      if (length > rest.length) break;
      events.push(eventIn(codec.decode(rest.subarray(0, length))));
      rest = rest.subarray(length);
    }
    return events;
  };
}

function eventIn({ headers, body }: Message): unknown {
  const json = parseJson(Buffer.from(body).toString());
  const { bytes, message = headers[':error-message']?.value } = isRecord(json) ? json : {};
  const type = (headers[':exception-type'] ?? headers[':error-code'])?.value;
  if (type) return { error: { type, message } };
  return typeof bytes === 'string' ? parseJson(Buffer.from(bytes, 'base64').toString()) : null;
}
