// The calls that a GitHub App makes as itself. Its calls on a repository are those of `GitHub`, with a token from here.
import { z } from 'zod';
import { awakeTimeout } from '../../domain/common/awake-time';
import { parseJson } from '../../domain/common/json';
import { ForgeError } from '../../domain/forge/forge';
import { APP_EVENTS, tokenPermissions } from '../../domain/forge/github-app';
import { withApiPath } from '../../domain/forge/location';
import { redactor } from '../../domain/secret/redaction';
import { fetchOutside } from '../proxy';
import { type Caller, refusalOf, saidIn, unreachable } from './refusals';

const TIMEOUT_MS = 20_000;
/** How GitHub refuses a JWT whose times do not fit its own clock. */
const WRONG_TIME = /claim \('(exp|iat)'\)/;

export interface AppKey {
  /** Such as https://github.com. */
  url: string;
  appId: number;
  name: string;
  privateKey: string;
}

const WebAddress = z.url({ protocol: /^https?$/ });
const Permissions = z.record(z.string(), z.string());
/** An enterprise has a slug in place of a login. */
const Account = z
  .object({ login: z.string(), slug: z.string() })
  .partial()
  .nullable()
  .transform((account) => account?.login ?? account?.slug ?? '');

const Registration = z.object({
  id: z.int32(),
  slug: z.string().regex(/^[\w.-]{1,100}$/),
  owner: Account,
  html_url: WebAddress,
  permissions: Permissions,
  events: z.array(z.string()),
});
export type Registration = z.infer<typeof Registration>;

const Conversion = Registration.extend({ pem: z.string(), webhook_secret: z.string().nullish() });

const Installation = z.object({
  id: z.int(),
  account: Account,
  html_url: WebAddress,
  repository_selection: z.string(),
  permissions: Permissions,
  suspended_at: z.string().nullish(),
});
export type Installation = z.infer<typeof Installation>;

const Token = z.object({ token: z.string().regex(/^[!-~]+$/), expires_at: z.string() });

interface Call {
  method: 'GET' | 'POST' | 'PATCH';
  path: string;
  body?: object;
  /** Kept out of errors. */
  secret?: string;
  /** What a status means for this call. */
  refusals?: Partial<Record<number, ForgeError>>;
}

interface Reply {
  response: Response;
  text: string;
  url: URL;
  caller: Caller;
}

/** No installation of the app covers the repository. */
export class NotInstalled extends ForgeError {}

export class GitHubAppApi {
  constructor(private readonly app: AppKey) {}

  readRegistration(): Promise<Registration> {
    return this.read(Registration, { method: 'GET', path: '/app' });
  }

  /** The first hundred. */
  listInstallations(): Promise<Installation[]> {
    return this.read(z.array(Installation), { method: 'GET', path: '/app/installations?per_page=100' });
  }

  async pointWebhook(url: string, secret: string): Promise<void> {
    // The API can neither switch an app's webhook on, nor choose its events.
    const isOff = new ForgeError(
      'invalid',
      `The webhook of the GitHub App ${this.app.name} is switched off. In the app's settings on GitHub, make it active with the address ${url}, and subscribe to ${APP_EVENTS.join(', ')}. Then try again.`,
    );
    const body = { url, secret, content_type: 'json' };
    const call: Call = { method: 'PATCH', path: '/app/hook/config', body, secret, refusals: { 404: isOff } };
    await this.read(z.object({}), call);
  }

  /** For one repository. The installation is looked up each time, since a new one has a new id. */
  async issueToken(
    repository: string,
    access: 'read' | 'write',
    installUrl: string,
  ): Promise<{ token: string; lifetimeMs: number }> {
    const { name } = this.app;
    const missing = new NotInstalled(
      'auth',
      `The GitHub App ${name} is not installed on ${repository}, or no longer. Install it, or add the repository to its installation, at ${installUrl}.`,
    );
    const path = `/repos/${repository}/installation`;
    const installation = await this.read(Installation, { method: 'GET', path, refusals: { 404: missing } });
    if (installation.suspended_at) throw new ForgeError('auth', describeSuspension(name, installation));

    const call: Call = {
      method: 'POST',
      path: `/app/installations/${installation.id}/access_tokens`,
      body: {
        repositories: [repository.replace(/.*\//, '')],
        permissions: tokenPermissions(installation.permissions, access),
      },
      refusals: { 404: missing },
    };
    const reply = await this.send(call);
    const { token, expires_at } = answerIn(Token, call, reply);
    return { token, lifetimeMs: Date.parse(expires_at) - (timeOf(reply) ?? Date.now()) };
  }

  private async read<Answer>(schema: z.ZodType<Answer>, call: Call): Promise<Answer> {
    return answerIn(schema, call, await this.send(call));
  }

  private async send(call: Call): Promise<Reply> {
    const { name, url } = this.app;
    const isWrongTime = ({ response, text }: Reply): boolean =>
      response.status === 401 && WRONG_TIME.test(text);

    let reply = await exchange(this.app, call, await this.sign(0));
    const theirTime = isWrongTime(reply) && timeOf(reply);
    if (theirTime) reply = await exchange(this.app, call, await this.sign(theirTime - Date.now()));
    if (reply.response.status !== 401) return reply;

    const said = saidIn(reply.caller, 401, reply.text);
    throw new ForgeError(
      'auth',
      isWrongTime(reply)
        ? `${url} refused the GitHub App ${name}, since the clock of Runtree's machine differs from its own (${said}). Set that clock right.`
        : `${url} refused the key of the GitHub App ${name} (${said}). If the key was deleted, generate another in the app's settings on GitHub, and add the app again with it.`,
    );
  }

  /**
   * The library only signs. It would keep a token for 59 minutes whenever that expires, and shares a pending request
   * between all apps in a process whose installations have the same id, whichever server or workspace they are of.
   */
  private async sign(clockOffsetMs: number): Promise<string> {
    const { createAppAuth } = await import('@octokit/auth-app');
    const { appId, privateKey } = this.app;
    const auth = createAppAuth({ appId, privateKey, timeDifference: Math.round(clockOffsetMs / 1000) });
    return (await auth({ type: 'app' })).token;
  }
}

/** The last step of making an app from a manifest. The code works once. */
export async function convertManifest(url: string, code: string): Promise<z.infer<typeof Conversion>> {
  const used = new ForgeError(
    'invalid',
    `${url} does not know this code, which works once and for an hour. If the app was made, generate a key in its settings on GitHub, and add it as an existing app.`,
  );
  const path = `/app-manifests/${code}/conversions`;
  const call: Call = { method: 'POST', path, secret: code, refusals: { 404: used } };
  return answerIn(Conversion, call, await exchange({ url, name: '' }, call));
}

export function describeSuspension(name: string, { account, html_url }: Installation): string {
  return `The GitHub App ${name} is suspended on ${account}. Unsuspend it at ${html_url}.`;
}

async function exchange(
  app: Pick<AppKey, 'url' | 'name'>,
  { method, path, body, secret = '' }: Call,
  jwt = '',
): Promise<Reply> {
  const apiUrl = withApiPath('github', app.url);
  const redact = redactor([jwt, secret].map((value) => ({ name: 'secret', value })));
  const caller: Caller = { kind: 'github', apiUrl, repository: '', app: app.name, tokens: { redact } };
  const headers = {
    accept: 'application/vnd.github+json',
    'user-agent': 'runtree',
    'x-github-api-version': '2022-11-28',
    ...(jwt && { authorization: `Bearer ${jwt}` }),
    ...(body && { 'content-type': 'application/json' }),
  };
  try {
    const response = await fetchOutside(new URL(apiUrl + path), {
      ...{ method, headers, body: body && JSON.stringify(body) },
      ...{ redirect: 'manual', signal: awakeTimeout(TIMEOUT_MS) },
    });
    return { response, text: await response.text(), url: new URL(apiUrl + redact(path)), caller };
  } catch (error) {
    throw unreachable(caller, error);
  }
}

function answerIn<Answer>(schema: z.ZodType<Answer>, { method, refusals }: Call, reply: Reply): Answer {
  const { response, text, url, caller } = reply;
  if (!response.ok) {
    const refusal = refusals?.[response.status] ?? refusalOf(caller, { method, url }, response, text);
    if (refusal.fault !== 'not_found' && refusal.fault !== 'permission') throw refusal;
    // Callers take those two to be about the thing that they asked for, and pass over them.
    const said = saidIn(caller, response.status, text);
    throw new ForgeError(
      'auth',
      `${url.origin} refused ${method} ${url.pathname} (${said}). Check GitHub's address, and that the app is still there.`,
    );
  }
  const answer = schema.safeParse(parseJson(text));
  if (answer.success) return answer.data;
  throw new ForgeError('invalid', `${url.origin}${url.pathname} did not answer as GitHub does.`);
}

function timeOf({ response }: Reply): number | undefined {
  return Date.parse(response.headers.get('date') ?? '') || undefined;
}
