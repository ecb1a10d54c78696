// Signature Version 4 as AWS describes it, without the library that the gateway signs with.
// https://docs.aws.amazon.com/IAM/latest/UserGuide/reference_sigv-create-signed-request.html
import { createHash, createHmac } from 'node:crypto';

const sha256 = (data) => createHash('sha256').update(data).digest('hex');
const hmac = (key, text) => createHmac('sha256', key).update(text).digest();
const encode = (text) =>
  text.replace(/[^\w.~-]/g, (sign) => `%${sign.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`);

/** For a request without a query. `path` is as it was sent, so its escapes are escaped once more. */
export function signatureOf({ method, path, headers, body }, { secret, scope, signedHeaders }) {
  const canonical = [
    method,
    path.split('/').map(encode).join('/'),
    '',
    ...signedHeaders.map((name) => `${name}:${headers[name].trim().replace(/ +/g, ' ')}`),
    '',
    signedHeaders.join(';'),
    sha256(body),
  ].join('\n');
  const toSign = ['AWS4-HMAC-SHA256', headers['x-amz-date'], scope, sha256(canonical)].join('\n');
  const key = scope.split('/').reduce(hmac, `AWS4${secret}`);
  return { canonical, signature: hmac(key, toSign).toString('hex') };
}
