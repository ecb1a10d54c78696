import type { Command } from '@commander-js/extra-typings';
import { isLoopback } from '../domain/repo-url';
import { readStackRecord, storedAdminToken } from '../home';
import { readSettings } from '../settings';
import { RuntreeClient } from './client';
import { Output } from './output';

/** What a command works with. */
export interface Session {
  client: RuntreeClient;
  out: Output;
}

export type Program = Command<[], { json?: true }>;

export function outputOf(program: Program): Output {
  return new Output(program.opts().json ?? false);
}

export function openSession(program: Program): Session {
  return { client: connect(), out: outputOf(program) };
}

/** On the machine that runs the stack, the address and the token are found in RUNTREE_HOME. */
export function connect(): RuntreeClient {
  const settings = readSettings();
  const localUrl = readStackRecord(settings.home).url;
  const url = settings.url ?? localUrl ?? `http://127.0.0.1:${settings.port}`;
  // This machine's admin token is never sent to another.
  const isLocal = url === localUrl || isLoopback(new URL(url).hostname);
  const token = settings.token ?? (isLocal ? storedAdminToken(settings.home) : undefined);
  if (token) return new RuntreeClient(url, token);

  throw new Error(
    settings.url
      ? `Set RUNTREE_TOKEN to a token for ${url}.`
      : `Runtree has not been started from ${settings.home}. Run \`runtree up\`, or set RUNTREE_URL and RUNTREE_TOKEN.`,
  );
}
