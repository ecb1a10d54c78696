import { FORGE_NAMES, ForgeError, type ForgeKind } from '../../domain/forge/forge';
import type { ExpiringTokens, ForgeAccess } from '../../domain/forge/location';
import { redactor } from '../../domain/secret/redaction';
import { messageOf, shorten, storable } from '../../domain/common/text';

export type Caller = ForgeAccess<Pick<ExpiringTokens, 'redact'>>;

const PERMISSIONS: Record<ForgeKind, string> = {
  github: 'write access to contents, issues, pull requests and commit statuses, and read access to actions',
  gitlab: 'the scope api, and the role Developer or above',
  gitea: 'the scopes write:repository and write:issue, and write access to the repository',
};

/** What GitHub asks of a client that it has limited without naming a time. */
const UNSTATED_WAIT_SECONDS = 60;

export function refusalOf(
  access: Caller,
  { method, url }: { method: string; url: URL },
  { status, headers }: Response,
  body: string,
): ForgeError {
  const { kind, repository } = access;
  const holder = 'app' in access ? `GitHub App ${access.app}` : `token in the secret ${access.secret}`;
  const forge = `${FORGE_NAMES[kind]} at ${url.host}`;
  const call = `${method} ${url.pathname}`;
  const said = saidIn(access, status, body);
  const stated = secondsToWait(headers);

  if (status === 429 || (status === 403 && (stated !== undefined || /rate limit/i.test(body)))) {
    const seconds = stated ?? UNSTATED_WAIT_SECONDS;
    return new ForgeError(
      'rate_limit',
      `${forge} limits the rate of calls. Try again in ${seconds} s.`,
      seconds,
    );
  }
  if (status >= 500 || status === 408) {
    return new ForgeError('unavailable', `${forge} failed on ${call} (${said}). Try again later.`, stated);
  }
  if (status === 401) {
    // An app's token has just been renewed, so the fault is GitHub's.
    return 'app' in access
      ? new ForgeError(
          'unavailable',
          `${forge} refused a new token of the ${holder} (${said}). Try again later.`,
        )
      : new ForgeError('auth', `${forge} refused the ${holder} (${said}). Store a valid one.`);
  }
  if (status === 403) {
    return new ForgeError(
      'permission',
      `${forge} forbade ${call} (${said}). The ${holder} needs ${PERMISSIONS[kind]}.`,
    );
  }
  if (status === 404 || status === 410) {
    return new ForgeError(
      'not_found',
      `${forge} found nothing for ${call} (${said}). Check that it exists, and that the ${holder} may see ${repository}.`,
    );
  }
  if (status < 400) {
    const target = quoted(access, headers.get('location')?.split('?')[0] ?? 'nowhere');
    return new ForgeError(
      'invalid',
      `${forge} redirects ${call} to ${target}, where the token is not sent. Correct the project's repository address or API address.`,
    );
  }
  return new ForgeError('invalid', `${forge} refused ${call} (${said}).`);
}

export function saidIn(access: Caller, status: number, body: string): string {
  return quoted(access, [status, ...reasonsIn(body)].join(', '));
}

export function unreachable(access: Caller, error: unknown): ForgeError {
  const cause = quoted(access, messageOf((error as Error).cause ?? error));
  return new ForgeError(
    'unavailable',
    `${access.apiUrl} did not answer (${cause}). Check that Runtree's machine can reach it, or try again later.`,
  );
}

function secondsToWait(headers: Headers): number | undefined {
  const rate = (name: string): string | null =>
    headers.get(`x-ratelimit-${name}`) ?? headers.get(`ratelimit-${name}`);
  const retryAfter = headers.get('retry-after');
  if (retryAfter && /^\d+$/.test(retryAfter)) return Number(retryAfter);

  const resetAt = rate('remaining') === '0' ? Number(rate('reset') ?? NaN) * 1000 : NaN;
  const until = retryAfter ? Date.parse(retryAfter) : resetAt;
  return Number.isNaN(until) ? undefined : Math.max(1, Math.ceil((until - Date.now()) / 1000));
}

/** The forges put their reasons into texts, lists and maps. A proxy's page of HTML has none. */
function reasonsIn(body: string): string[] {
  const textsOf = (value: unknown): string[] => {
    if (typeof value === 'string') return value ? [value] : [];
    if (typeof value !== 'object' || value === null) return [];
    return 'message' in value ? textsOf(value.message) : Object.values(value).flatMap(textsOf);
  };
  try {
    const { message, errors, error, error_description } = JSON.parse(body) as Record<string, unknown>;
    return textsOf([message, errors, error_description ?? error]);
  } catch {
    return [];
  }
}

function quoted(access: Caller, text: string): string {
  const redacted =
    'app' in access
      ? access.tokens.redact(text)
      : redactor([{ name: access.secret, value: access.token }])(text);
  return shorten(storable(redacted).replace(/\s+/g, ' '), 300);
}
