import { hash, randomBytes } from 'node:crypto';
import { createInterface } from 'node:readline';
import type { RuntreeClient } from '../client';
import type { SignIn } from '../domain/people/session';
import type { Output } from './output';

/** The browser may be on any machine. Its code is of no use without the verifier, which only this process has. */
export async function askForBrowserCode(anonymous: RuntreeClient, out: Output): Promise<SignIn> {
  const options = await anonymous.call('GET /session/options');
  // Single sign-on works only at the public address. Without it, that address may be unset.
  const { url } = options.provider ? options : anonymous;
  const verifier = randomBytes(32).toString('hex');
  out.warn(
    `Open this address in a browser, on any machine:\n\n  ${url}/sign-in/cli?challenge=${hash('sha256', verifier)}\n`,
  );
  process.stderr.write('Paste the code that it shows: ');

  const lines = createInterface({ input: process.stdin });
  try {
    for await (const code of lines) if (code.trim()) return { code, verifier };
  } finally {
    lines.close();
  }
  throw new Error('No code was given. A script signs in with RUNTREE_TOKEN.');
}
