import { randomBytes } from 'node:crypto';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { collectPorts } from '../../cli/shell/ports';
import { withoutSessionCookies } from '../../cli/shell/session-cookies';
import { failure } from '../../domain/run/failure';
import { failedWith } from '../../domain/run/status';
import { judgeShell } from '../../operations/shells/judge';

test.each([
  ['3000', { local: 3000, remote: 3000 }],
  [' 8080:3000 ', { local: 8080, remote: 3000 }],
  ['0:65535', { local: 0, remote: 65535 }],
])('the port "%s" is read', (text, pair) => {
  expect(collectPorts(text)).toEqual([pair]);
});

test.each(['', '0', '65536', '70000:80', '80:', '0.0.0.0:80:80', 'web', '-1'])('"%s" is no port', (text) => {
  expect(() => collectPorts(text)).toThrow('Write a port such as 3000');
});

test("Runtree's cookies are overwritten wherever a request is split, and every other byte stays", async () => {
  const name = `runtree-${randomBytes(6).toString('hex')}`;
  const request = (session, browser) =>
    Buffer.from(
      `GET / HTTP/1.1\r\nCookie: a=1; ${name}=${session}; ${name}-browser=${browser}; b=2\r\n\r\n\xff\x00é`,
      'latin1',
    );
  const sent = request(`rts_${randomBytes(24).toString('hex')}`, 'ab-cd');

  for (let at = 1; at < sent.length; at++) {
    const pieces = Readable.from([sent.subarray(0, at), sent.subarray(at)]);
    expect(await buffer(pieces.pipe(withoutSessionCookies()))).toEqual(request('x'.repeat(52), 'xxxxx'));
  }
});

test('a shell that reaches its time limit fails only if its edits could not be kept', async () => {
  const timedOut = async () => failedWith(failure('timeout', 'Too long'));
  const exit = { exitCode: 1, oomKilled: false };
  const lost = failure('work_too_large', 'Too large');

  expect(await judgeShell({ exit }, timedOut)).toMatchObject({ status: 'cancelled', failure: null });
  expect(await judgeShell({ exit, failure: lost }, timedOut)).toMatchObject({
    status: 'failed',
    failure: lost,
  });
});
