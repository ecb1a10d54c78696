import type { Command } from '@commander-js/extra-typings';
import { type ClientOptions, RuntreeClient } from '../client';
import { isLoopback } from '../domain/project/repo-url';
import { readStackRecord, storedAdminToken } from '../server/home';
import { readSettings, type Settings } from '../server/settings';
import { readLogin } from './login';
import { Output } from './output';

/** What a command works with. */
export interface Session {
  client: RuntreeClient;
  out: Output;
}

export type Program = Command<[], { json?: true; workspace?: string; organisation?: string }>;

export function outputOf(program: Program): Output {
  return new Output(program.opts().json ?? false);
}

export function cliClient(url: string, token: string, options: ClientOptions = {}): RuntreeClient {
  return new RuntreeClient(url, token, { channel: 'cli', ...options });
}

export function openSession(program: Program, options: ClientOptions = {}): Session {
  return { client: connect({ workspace: program.opts().workspace, ...options }), out: outputOf(program) };
}

export function addressOf(settings: Settings): string {
  const login = readLogin(settings.home);
  const url = settings.url ?? (login?.token ? login.url : readStackRecord(settings.home).url);
  return url?.replace(/\/+$/, '') ?? `http://127.0.0.1:${settings.port}`;
}

/** Takes the token from the environment, or else from `runtree login`, or else the admin token in RUNTREE_HOME. */
export function connect(options: ClientOptions = {}): RuntreeClient {
  const settings = readSettings();
  const url = addressOf(settings);
  if (settings.token) return cliClient(url, settings.token, options);

  // Neither a login nor this machine's admin token is ever sent to another address.
  const stored = readLogin(settings.home);
  const login = stored?.url === url ? stored : undefined;
  const isLocal = url === readStackRecord(settings.home).url || isLoopback(new URL(url).hostname);
  const token = login?.token ?? (isLocal ? storedAdminToken(settings.home) : undefined);
  if (token) {
    return cliClient(url, token, { ...options, workspace: options.workspace ?? login?.workspace });
  }

  throw new Error(
    settings.url
      ? `Set RUNTREE_TOKEN to a token for ${url}, or run \`runtree login\`.`
      : `Runtree has not been started from ${settings.home}. Run \`runtree up\`, or set RUNTREE_URL and RUNTREE_TOKEN, or run \`runtree login --url …\`.`,
  );
}
