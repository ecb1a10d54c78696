export interface RepoLocation {
  transport: 'https' | 'http' | 'ssh' | 'file';
  hostname: string;
  /** Scheme, host and port: what a credential is sent to. */
  origin: string;
  path: string;
}

const SCP_FORM = /^(?:(\w[\w.-]*)@)?([a-z0-9][a-z0-9.-]+):(?![:/]{2}|[:-])(.+)$/i;

/** Reads a git URL. Transports that run programs (`ext::`) or prove nothing (`git://`) give undefined. */
export function locateRepo(repoUrl: string): RepoLocation | undefined {
  if (/\p{Cc}/u.test(repoUrl)) return undefined;
  if (repoUrl.startsWith('/')) return { transport: 'file', hostname: '', origin: 'file://', path: repoUrl };

  const [, , host, path] = SCP_FORM.exec(repoUrl) ?? [];
  if (host && path) return { transport: 'ssh', hostname: host, origin: `ssh://${host}`, path: `/${path}` };

  const transport = (['https', 'http', 'ssh', 'file'] as const).find((name) =>
    repoUrl.startsWith(`${name}://`),
  );
  // Git and the URL standard disagree on what a backslash means, and so on which host is named.
  if (!transport || repoUrl.includes('\\') || !URL.canParse(repoUrl)) return undefined;
  const url = new URL(repoUrl);
  if (url.hostname.startsWith('-') || url.username.startsWith('-')) return undefined;
  return { transport, hostname: url.hostname, origin: `${transport}://${url.host}`, path: url.pathname };
}

/** An SSH user name is no secret; anything else before the `@` is taken for one. */
export function withoutCredentials(repoUrl: string): string {
  return repoUrl.replace(/^(https?:\/\/)[^/]*@/, '$1').replace(/^(ssh:\/\/[^/:@]*):[^/]*@/, '$1@');
}

export function isLoopback(hostname: string): boolean {
  return hostname === 'localhost' || hostname === '[::1]' || /^127(\.\d{1,3}){3}$/.test(hostname);
}

/** The same for every way of writing one repository's address. */
export function repoIdentity(repoUrl: string): string {
  const location = locateRepo(repoUrl);
  if (!location) return repoUrl;
  return location.hostname.toLowerCase() + location.path.replace(/\/*(\.git)?\/*$/, '');
}

/** A port tells two servers on one host apart, but only within one transport. */
export function sameRepo(a: string, b: string): boolean {
  const [first, second] = [locateRepo(a), locateRepo(b)];
  const sameServer =
    first?.transport !== second?.transport || first?.origin.toLowerCase() === second?.origin.toLowerCase();
  return sameServer && repoIdentity(a) === repoIdentity(b);
}

/** Resolves a `.gitmodules` URL as git does, where `../lib.git` is a sibling of the parent repository. */
export function submoduleUrl(parentUrl: string, declared: string): string {
  let base = parentUrl.replace(/\/+$/, '');
  let rest = declared;
  if (!/^\.\.?\//.test(rest)) return sameTransport(parentUrl, declared);
  for (let step; (step = /^\.\.?\//.exec(rest)); rest = rest.slice(step[0].length)) {
    if (step[0] === '../') base = base.replace(/\/[^/:]*$|(?<=:)[^/:]*$/, '');
  }
  return base.endsWith(':') ? base + rest : `${base}/${rest}`;
}

/** A submodule on the parent's host is fetched the parent's way, so that one credential serves both. */
function sameTransport(parentUrl: string, url: string): string {
  const parent = locateRepo(parentUrl);
  const child = locateRepo(url);
  if (!parent || child?.hostname !== parent.hostname) return url;
  if (child.transport === 'ssh' && parent.transport === 'https') return parent.origin + child.path;
  if (child.transport === 'https' && parent.transport === 'ssh') {
    const scpPrefix = SCP_FORM.test(parentUrl) && parentUrl.slice(0, parentUrl.indexOf(':') + 1);
    return scpPrefix ? scpPrefix + child.path.slice(1) : new URL(child.path, parentUrl).href;
  }
  return url;
}
