// What needs AWS's libraries. It is a bundle of its own, which the gateway loads for its first call to Bedrock.
import { EventStreamCodec } from '@smithy/eventstream-codec';
import { Hash } from '@smithy/hash-node';
import { SignatureV4 } from '@smithy/signature-v4';
import { isRecord, parseJson } from '../../../domain/common/json';

const LENGTH_BYTES = 4;
/** The format's own limit is a little less. */
const MAX_MESSAGE_BYTES = 32 * 1024 * 1024;

interface AccessKey {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
}

/** The headers that sign a call to Bedrock. */
export async function sign(
  credentials: AccessKey,
  region: string,
  { protocol, host, hostname, pathname }: URL,
  body: Buffer,
): Promise<Record<string, string>> {
  const signer = new SignatureV4({
    service: 'bedrock',
    region,
    credentials,
    sha256: Hash.bind(null, 'sha256'),
  });
  const request = { method: 'POST', protocol, hostname, path: pathname, headers: { host }, body };
  return (await signer.sign(request)).headers;
}

const codec = new EventStreamCodec(
  (bytes) => Buffer.from(bytes).toString(),
  (text) => Buffer.from(text),
);

/** Takes Bedrock's binary stream in chunks, and gives the events in it as Anthropic's own API would send them. */
export function eventReader(): (chunk: Buffer) => unknown[] {
  let rest: Buffer = Buffer.alloc(0);
  return (chunk) => {
    const events: unknown[] = [];
    rest = Buffer.concat([rest, chunk]);
    while (rest.length >= LENGTH_BYTES) {
      const length = rest.readUInt32BE();
      if (length > MAX_MESSAGE_BYTES) throw new Error('The reply is no event stream');
      if (length > rest.length) break;
      events.push(eventIn(rest.subarray(0, length)));
      rest = rest.subarray(length);
    }
    return events;
  };
}

function eventIn(message: Buffer): unknown {
  const { headers, body } = codec.decode(message);
  const json = parseJson(Buffer.from(body).toString());
  const payload = isRecord(json) ? json : {};
  const type = (headers[':exception-type'] ?? headers[':error-code'])?.value;
  if (type) return { error: { type, message: payload.message ?? headers[':error-message']?.value } };
  return typeof payload.bytes === 'string'
    ? parseJson(Buffer.from(payload.bytes, 'base64').toString())
    : null;
}
