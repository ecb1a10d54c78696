import { Transform } from 'node:stream';

/** The cookies that api/session.ts sets. */
const COOKIE_VALUE = /(?<=runtree-[0-9a-f]{12}(?:-browser)?=)[\w-]+/g;
/** Longer than a cookie's name and value. */
const REMEMBERED_BYTES = 200;

/**
 * Overwrites the values of Runtree's own cookies. A browser sends a host's cookies to all of its ports, so an app
 * in the sandbox would otherwise be handed the session of a Runtree on this machine. The length stays the same.
 */
export function withoutSessionCookies(): Transform {
  let before = '';
  return new Transform({
    transform(chunk: Buffer, _encoding, done) {
      const text = before + chunk.toString('latin1');
      const masked = text.replace(COOKIE_VALUE, (value) => 'x'.repeat(value.length)).slice(before.length);
      before = text.slice(-REMEMBERED_BYTES);
      done(null, Buffer.from(masked, 'latin1'));
    },
  });
}
