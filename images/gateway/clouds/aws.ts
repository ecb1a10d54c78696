// What needs AWS's libraries. It is a bundle of its own, which the gateway loads for its first call to Bedrock.
import { EventStreamCodec } from '@smithy/eventstream-codec';
import { Hash } from '@smithy/hash-node';
import { SignatureV4 } from '@smithy/signature-v4';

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

export const codec = new EventStreamCodec(
  (bytes) => Buffer.from(bytes).toString(),
  (text) => Buffer.from(text),
);
