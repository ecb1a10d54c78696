// Callers from elsewhere are other addresses of the loopback network, and those whom the named proxy speaks for.
import { once } from 'node:events';
import { request } from 'node:http';
import { join, newEmail, PASSWORD } from '../support/people';
import { Stack } from '../support/stack';

const PROXY = '127.0.0.9';

let stack, email;
beforeAll(async () => (stack = await new Stack(undefined, { RUNTREE_TRUSTED_PROXIES: PROXY }).up()));
afterAll(() => stack.destroy());
beforeEach(async () => ({ email } = await join(await stack.newWorkspace(), 'ann')));

async function send(localAddress, path, headers = {}, body?) {
  const method = body ? 'POST' : 'GET';
  const sent = request(stack.record.url + path, { method, localAddress, headers, agent: false });
  const [response] = await once(sent.end(JSON.stringify(body)), 'response');
  return response.resume();
}

const signIn = async (from, password, headers = {}) =>
  (await send(from, '/login', headers, { email, password })).statusCode;
const guesses = async (count, guess) =>
  (await Promise.all(Array.from({ length: count }, (_, n) => guess(n)))).sort();
const TEN_TRIED = [...Array(10).fill(401), 429];
const setCount = (key, count) =>
  stack.sql('UPDATE password_attempts SET count = $2 WHERE key = $1', [key, count]);

test('wrong passwords from one address stop that address, whoever it claims to speak for, and nobody else', async () => {
  const answers = await guesses(11, (n) =>
    signIn('127.0.0.2', 'a guess', { 'x-forwarded-for': `192.0.2.${n}` }),
  );

  expect(answers).toEqual(TEN_TRIED);
  expect(await signIn('127.0.0.2', PASSWORD)).toBe(429);
  expect([await signIn('127.0.0.1', PASSWORD), await signIn('127.0.0.3', PASSWORD)]).toEqual([201, 201]);
});

test('many addresses together get fifty guesses, and the user still signs in from where they did before', async () => {
  await signIn('127.0.1.1', 'a guess');
  await setCount(`account:${email} strangers`, 48);

  expect(await guesses(4, (n) => signIn(`127.0.2.${n + 1}`, 'a guess'))).toEqual([401, 401, 429, 429]);
  expect(await signIn('127.0.0.1', PASSWORD)).toBe(201);
  expect(await signIn('127.0.2.9', 'a guess')).toBe(429);
});

test('a browser that has signed in before is not stopped by guesses from its own address, and has ten of its own', async () => {
  const inBrowser = (password, cookie = '') =>
    send('127.0.0.4', '/session', { 'runtree-channel': 'web', cookie }, { email, password });
  const cookies = (await inBrowser(PASSWORD)).headers['set-cookie'];
  const cookie = cookies.find((each) => each.includes('Path=/;'))?.split(';')[0];

  expect(await guesses(11, () => signIn('127.0.0.4', 'a guess'))).toEqual(TEN_TRIED);
  expect((await inBrowser(PASSWORD, cookie)).statusCode).toBe(204);
  expect(await guesses(11, async () => (await inBrowser('a guess', cookie)).statusCode)).toEqual(TEN_TRIED);
});

test('an address gets a hundred guesses at all accounts, and a named proxy is believed about it', async () => {
  const from = async (address, given) =>
    (await send(PROXY, '/login', { 'x-forwarded-for': address }, given)).statusCode;
  const guess = (address) => from(address, { email: newEmail(), password: 'a guess' });
  await guess('192.0.2.1');
  await setCount('address:192.0.2.1', 99);

  expect([await guess('192.0.2.1'), await guess('192.0.2.7, 192.0.2.1')]).toEqual([401, 429]);
  expect(await from('192.0.2.2', { email, password: PASSWORD })).toBe(201);
});

test('metrics without a token are served on this machine, and not through a proxy on it', async () => {
  expect((await send('127.0.0.1', '/metrics')).statusCode).toBe(200);
  expect((await send('127.0.0.1', '/metrics', { 'x-forwarded-for': '192.0.2.1' })).statusCode).toBe(401);
});
