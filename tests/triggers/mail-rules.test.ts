import { once } from 'node:events';
import { createServer } from 'node:net';
import { attachmentNames, checkEmailSettings, EmailSettings } from '../../domain/trigger/email';
import { Mailbox } from '../../integrations/mail/mailbox';
import { admitMail } from '../../operations/triggers/admit-mail';
import { ADA, AGENT, message, multipart, newKey, prepend, sign, startDns } from '../support/signed-mail';

const settings = EmailSettings.parse({
  host: 'imap.runtree.test',
  user: AGENT,
  senders: ['Ada <ADA@example.com>', '*@example.org', 'cy@example.co.uk'],
});

let dns;
beforeAll(async () => (dns = await startDns({ '_dmarc.example.org': 'v=DMARC1; p=reject; adkim=s' })));
afterAll(() => dns.close());

const admit = async (source, since = 0) =>
  admitMail({ settings: { dnsServers: [dns.address] } }, settings, await source, since);
const edited = async (source, from, to) => Buffer.from((await source).toString().replace(from, to));
const daysAgo = (days) => new Date(Date.now() - days * 86_400_000).toUTCString();

test.each([
  ['no signature', () => message(), 'no DKIM signature from example.com'],
  [
    'a header that claims a pass',
    () =>
      message({ 'Authentication-Results': 'mx.runtree.test; dkim=pass header.d=example.com; dmarc=pass' }),
    'no DKIM signature',
  ],
  [
    "another domain's signature",
    () => sign(message(), { signingDomain: 'notexample.com' }),
    'no DKIM signature',
  ],
  ['another key', () => sign(message(), { privateKey: newKey().privateKey }), 'bad signature'],
  ['an unpublished key', () => sign(message(), { selector: 'gone' }), 'no key'],
  ['a changed body', () => edited(sign(message()), 'fix', 'break'), 'body hash did not verify'],
  ['a changed subject', () => edited(sign(message()), 'A request', 'An order'), 'bad signature'],
  ['an unsigned subject', () => sign(message(), { headerList: 'from:to:date' }), 'not cover the subject'],
  [
    'an added subject',
    async () => prepend('Subject: x', await sign(message({ Subject: null }))),
    'not cover the subject',
  ],
  ['a second subject', async () => prepend('Subject: x', await sign(message())), 'more than one subject'],
  [
    'a second From',
    async () => prepend(`From: ${ADA}`, await sign(message({ From: 'eve@example.com' }))),
    'more than one from',
  ],
  [
    "a From that only the signature's parser sees",
    async () =>
      prepend(
        'From : eve@other.co.uk',
        await sign(message({ From: 'cy@example.co.uk' }), { signingDomain: 'other.co.uk' }),
      ),
    'exactly one sender',
  ],
  ['two senders', () => sign(message({ From: `${ADA}, eve@example.com` })), 'exactly one sender'],
  [
    'an allowed address as its name',
    () => sign(message({ From: `"${ADA}" <eve@example.com>` })),
    'not one of those allowed',
  ],
  ['an l= tag', () => sign(message(), { maxBodyLength: 6 }), 'has an l= tag'],
  ['SHA-1', () => sign(message(), { algorithm: 'rsa-sha1' }), 'uses SHA-1'],
  [
    'a subdomain, against strict DMARC',
    () => sign(message({ From: 'bo@example.org' }), { signingDomain: 'news.example.org' }),
    'asks for its own domain',
  ],
  [
    'another recipient',
    () => sign(message({ To: 'eve@example.net' })),
    `No signed To or Cc header names ${AGENT}`,
  ],
  [
    'an added recipient',
    async () => prepend(`Cc: ${AGENT}`, await sign(message({ To: 'eve@example.net' }))),
    'No signed To',
  ],
  ['Re: in its subject', () => sign(message({ Subject: 'RE: Hello' })), 'It is a reply'],
  ['In-Reply-To', () => sign(message({ Subject: 'AW: Hallo', 'In-Reply-To': '<1@x>' })), 'It is a reply'],
  [
    'an encoded local part',
    () => sign(message({ From: '<=?utf-8?B?YWRh?=@example.com>' })),
    'exactly one sender',
  ],
  ['an old date', () => sign(message({ Date: daysAgo(15) })), 'not within the last 14 days'],
  ['no date', () => sign(message({ Date: 'soon' })), 'It has no date'],
  ['an automatic reply', () => sign(message({ 'Auto-Submitted': 'auto-replied' })), 'automatic reply'],
  ['a bounce', async () => prepend('Return-Path: <>', await sign(message())), 'a bounce'],
  ['endless headers', () => message({ 'X-Long': 'x'.repeat(200_000) }), 'headers are too long'],
  ['too much text', () => sign(message({}, 'many words\r\n'.repeat(30_000))), 'longer than 256 KB'],
])('mail with %s is refused', async (_, make, reason) => {
  expect((await admit(make())).reason).toContain(reason);
});

test.each([
  ['a subdomain that signs', () => sign(message(), { signingDomain: 'mx.example.com' })],
  [
    'a sender of an allowed domain',
    () => sign(message({ From: 'Bo@Example.org' }), { signingDomain: 'example.org' }),
  ],
  ['a second, foreign signature', async () => sign(await sign(message()), { signingDomain: 'relay.test' })],
  ['a tagged address in Cc', () => sign(message({ To: ADA, Cc: 'Agent+shop@runtree.test' }))],
  ['Auto-Submitted: no', () => sign(message({ 'Auto-Submitted': 'no' }))],
])('mail with %s is admitted', async (_, make) => {
  expect(await admit(make())).toMatchObject({ payload: { subject: 'A request', body: 'Please fix it.' } });
});

test('a replay has the key of its original, however it is dressed', async () => {
  const original = await sign(message(), { headerList: 'from:to:subject:date' });
  const dressed = await edited(
    edited(prepend('X-New: 1', original), 'fix it', 'fix   it'),
    /<.*@example.com>\r\n\r/,
    '<new@x>\r\n\r',
  );
  const [first, replay, other] = await Promise.all(
    [original, dressed, sign(message({}, 'More'))].map((each) => admit(each)),
  );

  expect(first.key).toHaveLength(64);
  expect(replay.key).toBe(first.key);
  expect(other.key).not.toBe(first.key);
  expect((await admit(sign(message({ Date: daysAgo(1) })), Date.now())).reason).toContain('written before');
});

test('other charsets, encoded subjects and HTML beside an attachment read as written', async () => {
  const latin = message(
    {
      Subject: '=?ISO-8859-1?Q?Gr=FC=DFe?= =?UTF-8?B?IPCfmoA=?=',
      'Content-Type': 'text/plain; charset=windows-1252',
    },
    Buffer.from([0x80, 0x20, 0xe9]),
  );
  expect((await admit(sign(latin))).payload).toMatchObject({ subject: 'Grüße 🚀', body: '€ é' });

  const long = 'word '.repeat(40).trim();
  const html = `<style>p{color:red}</style><h1>getUser</h1><p>${long} &lt;b&gt;</p><table><tr><td>a</td><td>b</td></tr></table>`;
  const body = `getUser\n\n${long} <b>\n\na b`;
  expect((await admit(sign(message({ 'Content-Type': 'text/html' }, html)))).payload.body).toBe(body);
  const file = [
    'Content-Disposition: attachment; filename="../a.log"\r\nContent-Transfer-Encoding: base64',
    'AP8=',
  ];
  expect(await admit(sign(multipart({}, [['Content-Type: text/html', html], file])))).toMatchObject({
    payload: { body },
    files: [{ name: 'a.log', content: Buffer.of(0, 255) }],
  });
});

test('an outage of DNS is no verdict', async () => {
  dns.failing.add('example.com');
  await expect(admit(sign(message())).finally(() => dns.failing.clear())).rejects.toThrow(
    'DNS does not answer',
  );
});

test('attachments get names that can be files, each its own', () => {
  expect(attachmentNames(['a.png', 'C:\\x\\a.png', undefined, '..', 'b\n.txt'])).toEqual([
    ...['a.png', 'a-2.png', 'attachment', 'attachment-2', 'b.txt'],
  ]);
});

test('a password goes unencrypted to loopback only', () => {
  const check = (host) => () => checkEmailSettings({ ...settings, host, security: 'none' });
  expect(check('127.0.0.1.runtree.test')).toThrow('only on loopback');
  expect(check('127.0.0.1')).not.toThrow();
});

test('a forward is taken, and a reply where the trigger asks for them', async () => {
  const answer = (Subject) => sign(message({ Subject, 'In-Reply-To': '<1@x>' }));
  expect((await admit(answer('Fwd: Crash'))).payload.subject).toBe('Fwd: Crash');
  const services = { settings: { dnsServers: [dns.address] } };
  const reply = await admitMail(services, { ...settings, replies: true }, await answer('Re: Crash'), 0);
  expect(reply.payload.subject).toBe('Re: Crash');
});

test('a text file that is sent inline is an attachment, and a pasted image is no text', async () => {
  const parts = [
    ['Content-Type: text/html', `See the log<img src="data:image/png;base64,${'AAAA\r\n'.repeat(70_000)}">`],
    [
      "Content-Type: text/plain\r\nContent-Disposition: inline;\r\n filename*=utf-8''gr%C3%BC%C3%9F.log",
      'ONE',
    ],
    ['Content-Type: text/plain; name=fix.patch', 'TWO'],
  ];
  const { payload, files } = await admit(sign(multipart({}, parts)));
  expect(payload.body).toBe('See the log');
  expect(files.map(({ name, content }) => `${name} ${content}`)).toEqual(['grüß.log ONE', 'fix.patch TWO']);
});

test("a mailbox on a private address is for the install's admin", async () => {
  let connections = 0;
  const server = createServer((socket) => socket.destroy(void connections++));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const local = { ...settings, host: '127.0.0.1', port: server.address().port };
  const refusal = (more) => Mailbox.open({ ...local, ...more }, 'made-up').catch(({ message }) => message);
  try {
    expect([await refusal({}), connections]).toEqual([expect.stringMatching(/^host: .*private/), 0]);
    expect([await refusal({ mayReachPrivate: true }), connections]).toEqual([
      expect.stringContaining('no IMAP connection'),
      1,
    ]);
  } finally {
    server.close();
  }
});
