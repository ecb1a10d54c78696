import { awakeTimeout } from '../../domain/common/awake-time';
import { CommitId } from '../../domain/common/shapes';
import { RunFault } from '../../domain/run/failure';
import { type Tag, tagsIn } from '../../domain/run/upstream';
import { redactor } from '../../domain/secret/redaction';
import { locateRepo, type RepoLocation } from '../../domain/project/repo-url';
import { scratchFolder } from '../scratch';
import { git, GitError, type GitOptions } from './command';
import { type AppCredential, connectionEnv, presentCredential, type RevealedCredential } from './credentials';

export interface Remote {
  url: string;
  credential?: RevealedCredential | AppCredential;
  /** The install's folder, where the credential is kept while git runs. */
  home: string;
}

export interface RemoteRef {
  /** The full name, such as `refs/heads/main`. */
  name: string;
  commit: string;
}

const LOOKUP_TIMEOUT_MS = 20_000;

const BOILERPLATE =
  /^(@|To |error: failed to push|Please make sure|and the repository|fatal: Could not read from)/;
const REFUSED =
  /authentication failed|could not read (username|password)|permission denied \(|host key verification|returned error: 40[13]|load key/i;
/** A push that no later try gets through, though git reports no rejected ref: it is too large, or may only read. */
const REFUSED_PUSH =
  /RPC failed; HTTP 4(?!0[138]|29)\d\d|exceeds maximum allowed size|permission to \S+ denied|marked as read only|was archived|not allowed to push|does not have write access/i;
const REFUSED_WORKFLOW = /refusing to allow a GitHub App to create or update workflow `(.+?)`/;
/** An app's token keeps the rights that it was issued with, and a new one may have more. */
const MAY_BE_OUTDATED = [REFUSED, REFUSED_WORKFLOW, /repository .*not found/i];

/** Finds a branch or tag on the remote; without a name, the branch that its HEAD names. */
export async function resolveRef(
  remote: Remote,
  name: string | null,
  signal?: AbortSignal,
): Promise<RemoteRef> {
  const listing = await listRemote(remote, ['--symref'], candidatesFor(name), signal);
  return refIn(listing, name) ?? refuseMissingRef(remote, name, signal);
}

/** Finds each name as `resolveRef` does, and lists the tags, in one request. */
export async function listRefs(
  remote: Remote,
  names: (string | null)[],
  signal: AbortSignal,
): Promise<{ found: (RemoteRef | undefined)[]; tags: Tag[] }> {
  const patterns = [...names.flatMap(candidatesFor), 'refs/tags/*'];
  const listing = await listRemote(remote, ['--symref'], patterns, signal);
  return { found: names.map((name) => refIn(listing, name)), tags: tagsIn(listing) };
}

export async function refuseMissingRef(
  remote: Remote,
  name: string | null,
  signal?: AbortSignal,
): Promise<never> {
  const branches = [...(await listBranches(remote, signal)).keys()];
  if (branches.length === 0) throw new RunFault('repo_empty', `${remote.url} has no commits`);
  const known = branches.slice(0, 5).join(', ');
  const wanted = name ? `branch or tag ${name}` : 'default branch';
  throw new RunFault('branch_missing', `${remote.url} has no ${wanted}; its branches include ${known}`);
}

function refIn(listing: string, name: string | null): RemoteRef | undefined {
  const commits = new Map(
    [...listing.matchAll(/^([0-9a-f]+)\t(.+)$/gm)].map(([, commit, ref]) => [ref, commit]),
  );
  const head = /^ref: (.+)\tHEAD$/m.exec(listing)?.[1];

  for (const candidate of candidatesFor(name)) {
    const commit = commits.get(candidate);
    if (!commit) continue;
    if (!CommitId.safeParse(commit).success) {
      throw new RunFault('checkout_failed', 'Repositories with SHA-256 ids are not supported');
    }
    return { name: candidate === 'HEAD' ? (head ?? candidate) : candidate.replace('^{}', ''), commit };
  }
  return undefined;
}

function candidatesFor(name: string | null): string[] {
  return name && name !== 'HEAD' ? spellingsOf(name) : ['HEAD'];
}

/** What a user may mean by the name, best first. `^{}` is the commit that an annotated tag points to. */
function spellingsOf(name: string): string[] {
  const full = name.startsWith('refs/') ? name : `refs/tags/${name}`;
  return [`refs/heads/${name}`, `${full}^{}`, full, `refs/heads/${name.replace(/^origin\//, '')}`];
}

/** The commit of each branch. */
export async function listBranches(remote: Remote, signal?: AbortSignal): Promise<Map<string, string>> {
  const listing = await listRemote(remote, ['--heads'], [], signal);
  const lines = [...listing.matchAll(/^([0-9a-f]+)\trefs\/heads\/(.+)$/gm)];
  return new Map(lines.map(([, commit = '', branch = '']) => [branch, commit]));
}

async function listRemote(
  remote: Remote,
  flags: string[],
  patterns: string[],
  signal?: AbortSignal,
): Promise<string> {
  const timeout = awakeTimeout(LOOKUP_TIMEOUT_MS);
  const either = AbortSignal.any(signal ? [signal, timeout] : [timeout]);
  try {
    return await remoteGit(remote, ['ls-remote', ...flags, '--', remote.url, ...patterns], {
      signal: either,
    });
  } catch (error) {
    if (!timeout.aborted) throw error;
    const reason = `${remote.url} did not answer within ${LOOKUP_TIMEOUT_MS / 1000} s`;
    throw new RunFault('repo_unreachable', reason);
  }
}

export async function fetchInto(
  repo: string,
  remote: Remote,
  refspecs: string[],
  signal?: AbortSignal,
): Promise<void> {
  const without = ['--no-tags', '--no-write-fetch-head', '--no-auto-gc', '--no-recurse-submodules'];
  const fetch = ['fetch', '--quiet', '--update-shallow', ...without, '--', remote.url, ...refspecs];
  await remoteGit(remote, fetch, { repo, signal });
}

/** Makes `repo` of one branch and the tags on it. This is quicker than a fetch, which reads the history once more. */
export async function cloneInto(
  repo: string,
  remote: Remote,
  branch: string,
  signal: AbortSignal,
): Promise<void> {
  const flags = ['--quiet', '--bare', '--template=', '--no-local', '--single-branch', `--branch=${branch}`];
  await remoteGit(remote, ['clone', ...flags, '--', remote.url, repo], { signal });
}

/** Whether a fetch failed because the remote does not have the commit. */
export function isCommitMissing(error: unknown): boolean {
  return error instanceof RunFault && /not our ref|unadvertised object/.test(error.message);
}

export function noSuchCommit(remote: Remote, commit: string): RunFault {
  return new RunFault('branch_missing', `${remote.url} has no commit ${commit}`);
}

/** Null if the remote has no such branch. */
export async function headOf(remote: Remote, branch: string, signal: AbortSignal): Promise<string | null> {
  const ref = `refs/heads/${branch}`;
  const lines = (await listRemote(remote, ['--heads'], [ref], signal)).split('\n');
  return lines.find((line) => line.endsWith(`\t${ref}`))?.split('\t')[0] ?? null;
}

/** Moves the branch to the commit, unless it has left `expected` in the meantime. Returns whether it did. */
export async function pushTo(
  repo: string,
  remote: Remote,
  { commit, branch, expected }: { commit: string; branch: string; expected: string | null },
  signal: AbortSignal,
): Promise<boolean> {
  const ref = `refs/heads/${branch}`;
  const flags = ['--quiet', '--no-recurse-submodules', `--force-with-lease=${ref}:${expected ?? ''}`];
  try {
    await remoteGit(remote, ['push', ...flags, '--', remote.url, `${commit}:${ref}`], { repo, signal });
    return true;
  } catch (error) {
    if (error instanceof RunFault && error.reason.includes('(stale info)')) return false;
    throw error;
  }
}

/** Runs git with the remote's credential, and turns its failure into a fault that a user can act on. */
export async function remoteGit(remote: Remote, args: string[], options: GitOptions): Promise<string> {
  const { url, credential, home } = remote;
  const location = locateRepo(url);
  if (!location) throw new RunFault('repo_unreachable', `${url} is not an HTTP(S) or SSH address`);
  if (location.transport === 'ssh' && credential?.kind !== 'ssh') {
    throw new RunFault(
      'repo_auth',
      `${url} needs an SSH key and known hosts, and the project has none for it`,
    );
  }

  let used = await presentCredential(url, credential);
  let result = await tryGit(home, location, used, args, options);
  const stderr = 'stderr' in result ? result.stderr : '';
  if (used && credential?.kind === 'github_app' && MAY_BE_OUTDATED.some((refusal) => refusal.test(stderr))) {
    // Either a new token works, or asking for it tells what is wrong with the app.
    used = await presentCredential(url, credential, used.value);
    result = await tryGit(home, location, used, args, options);
  }
  if ('stdout' in result) return result.stdout;
  throw explain(remote, used !== undefined, args[0] === 'push', result.stderr);
}

async function tryGit(
  home: string,
  location: RepoLocation,
  credential: RevealedCredential | undefined,
  args: string[],
  options: GitOptions,
): Promise<{ stdout: string } | { stderr: string }> {
  await using folder = await scratchFolder(home);
  try {
    const env = await connectionEnv(folder.path, location, credential);
    return { stdout: await git(args, { ...options, env }) };
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    const redact = redactor(credential ? [{ name: credential.secret, value: credential.value }] : []);
    return { stderr: redact(error.message.replaceAll(`${folder.path}/`, '')) };
  }
}

function explain(
  { url, credential }: Remote,
  wasSignedIn: boolean,
  isPush: boolean,
  stderr: string,
): RunFault {
  const said = stderr
    .split(/\r?\n/)
    .filter((line) => /\w/.test(line) && !BOILERPLATE.test(line))
    .map((line) => line.replace(/^(fatal|remote): /, '').trim())
    .join(' ');
  const workflow = REFUSED_WORKFLOW.exec(stderr)?.[1];
  if (workflow && credential?.kind === 'github_app') {
    return new RunFault(
      'publish_failed',
      `${url} refused the push, since it changes ${workflow} and the GitHub App ${credential.app} has no permission for workflows. Add that in the app's settings on GitHub, and accept it on the installation`,
    );
  }
  const isForGood = isPush && REFUSED_PUSH.test(stderr) && !REFUSED.test(stderr);
  if (isForGood || /^ ! \[(remote )?rejected]/m.test(stderr)) {
    return new RunFault('publish_failed', `${url} refused the push: ${said}`);
  }
  if (!REFUSED.test(stderr)) return new RunFault('repo_unreachable', `Could not read ${url}: ${said}`);
  if (/host key verification/i.test(stderr)) {
    const nextStep = "Put the server's key, as ssh-keyscan prints it, in the project's known hosts.";
    return new RunFault(
      'repo_auth',
      `The host key of ${url} is not among the project's known hosts`,
      nextStep,
    );
  }
  if (credential?.kind === 'github_app') {
    const app = `the GitHub App ${credential.app}`;
    return new RunFault(
      'repo_auth',
      wasSignedIn
        ? `${url} refused ${app}: ${said}`
        : `${url} is private or does not exist, and ${app} is not installed on it`,
      "Check the app's permissions and repositories on GitHub.",
    );
  }
  return new RunFault(
    'repo_auth',
    credential
      ? `${url} refused the secret ${credential.secret}: ${said}`
      : `${url} is private or does not exist, and the project has no credential for it`,
  );
}
