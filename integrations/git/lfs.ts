// Finds where a remote keeps its files of Git LFS, as git-lfs would.
import { randomUUID } from 'node:crypto';
import { createReadStream, existsSync } from 'node:fs';
import { mkdir, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { awakeTimeout } from '../../domain/common/awake-time';
import { parseJson } from '../../domain/common/json';
import { shellWord } from '../../domain/common/text';
import { locateRepo, withoutCredentials } from '../../domain/project/repo-url';
import { RunFault } from '../../domain/run/failure';
import { lfsPath } from '../../domain/sandbox/lfs';
import { presentCredential, TOKEN_USERNAME } from './credentials';
import { Endpoint, LfsServer, type LfsStore, type Operation } from './lfs-server';
import { type Remote, remoteGit } from './remote';

const SSH_TIMEOUT_MS = 30_000;

/** `declaredUrl` is the repository's own word, so it may neither get the credential nor the work to another host. */
export function openLfs(remote: Remote, declaredUrl: string | undefined, signal: AbortSignal): LfsStore {
  const { url } = remote;
  const location = locateRepo(url);
  const declared = declaredUrl ? withoutCredentials(declaredUrl) : undefined;
  if (declared && (locateRepo(declared)?.origin !== location?.origin || /[?#]/.test(declared))) {
    throw new RunFault(
      'checkout_failed',
      `.lfsconfig names ${declared}, and Runtree uses Git LFS only at a plain address on the repository's own host.`,
    );
  }
  if (location?.transport === 'file') {
    return inFolder(url.startsWith('/') ? url : decodeURIComponent(location.path));
  }
  if (location?.transport === 'ssh') {
    return new LfsServer(
      (operation) => signInOverSsh({ ...remote, url: declared ?? url }, operation, signal),
      signal,
    );
  }
  const href = declared ?? `${url.replace(/(\.git)?\/*$/, '')}.git/info/lfs`;
  return new LfsServer(async () => {
    const credential = await presentCredential(url, remote.credential);
    if (credential?.kind !== 'token') return { href };
    const login = `${credential.username ?? TOKEN_USERNAME}:${credential.value}`;
    return { href, header: { authorization: `Basic ${Buffer.from(login).toString('base64')}` } };
  }, signal);
}

/** The server hands out a short-lived token for HTTP. */
async function signInOverSsh(remote: Remote, operation: Operation, signal: AbortSignal): Promise<Endpoint> {
  const [host, path, port] = sshTargetOf(remote.url);
  const ssh = [
    ...(port ? ['-p', port] : []),
    '--',
    host,
    `git-lfs-authenticate ${shellWord(path)} ${operation}`,
  ];
  // Through an alias, so that ssh gets the key and the known hosts just as for a fetch.
  const alias = `alias.over-ssh=!f() { eval "$GIT_SSH_COMMAND"' "$@"'; }; f`;
  const answer = await remoteGit(remote, ['-c', alias, 'over-ssh', ...ssh], {
    signal: AbortSignal.any([signal, awakeTimeout(SSH_TIMEOUT_MS)]),
  }).catch((error: unknown) => {
    if (signal.aborted || error instanceof RunFault) throw error;
    return '';
  });
  const endpoint = Endpoint.safeParse(parseJson(answer)).data;
  if (!endpoint) throw new RunFault('repo_unreachable', `${remote.url} did not name its LFS server.`);
  return endpoint;
}

function sshTargetOf(url: string): [host: string, path: string, port?: string] {
  if (!url.startsWith('ssh://')) return [url.slice(0, url.indexOf(':')), url.slice(url.indexOf(':') + 1)];
  const { username, hostname, pathname, port } = new URL(url);
  const host = (username && `${username}@`) + hostname.replace(/^\[|]$/g, '');
  return [host, decodeURIComponent(pathname), port];
}

function inFolder(repo: string): LfsStore {
  const store = join(existsSync(join(repo, '.git')) ? join(repo, '.git') : repo, 'lfs');
  return {
    async download(files, take) {
      for (const file of files) {
        const path = lfsPath(store, file.oid);
        if (existsSync(path)) await take(file, createReadStream(path));
      }
    },
    async upload(files, read) {
      for (const file of files) {
        const path = lfsPath(store, file.oid);
        if (existsSync(path)) continue;
        const draft = `${path}.${randomUUID()}`;
        await mkdir(dirname(path), { recursive: true });
        await writeFile(draft, await read(file), { flush: true });
        await rename(draft, path);
      }
    },
  };
}
