// Credentials reach git through private files: never a URL, an argument or the environment.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { GitCredential } from '../../domain/project/project';
import type { RepoLocation } from '../../domain/project/repo-url';

export type RevealedCredential = Extract<GitCredential, { secret: string }> & { value: string };

/** Its tokens expire, so one is asked for each time that git runs. */
export type AppCredential = Extract<GitCredential, { kind: 'github_app' }> & {
  /** One for that repository, and not the `refused` one. A `RunFault` says why there is none. */
  tokenFor(url: string, refused?: string): Promise<string | undefined>;
};

/** What git is to sign in with just now. */
export async function presentCredential(
  url: string,
  credential: RevealedCredential | AppCredential | undefined,
  refused?: string,
): Promise<RevealedCredential | undefined> {
  if (credential?.kind !== 'github_app') return credential;
  const value = await credential.tokenFor(url, refused);
  return value ? { kind: 'token', secret: 'GITHUB_APP_TOKEN', value } : undefined;
}

/** GitHub asks for this name; GitLab and Gitea take any. */
export const TOKEN_USERNAME = 'x-access-token';
const STALL_SECONDS = 30;

const SSH =
  `ssh -F /dev/null -i "$RUNTREE_GIT/key" -o IdentitiesOnly=yes -o IdentityAgent=none -o BatchMode=yes
  -o StrictHostKeyChecking=yes -o UserKnownHostsFile="\\"$RUNTREE_GIT/known_hosts\\"" -o GlobalKnownHostsFile=/dev/null
  -o UpdateHostKeys=no -o ConnectTimeout=10 -o ServerAliveInterval=${STALL_SECONDS / 3}`.replace(/\s+/g, ' ');

/** Writes the credential into `folder`, and returns the environment in which git finds it. */
export async function connectionEnv(
  folder: string,
  { transport, origin }: RepoLocation,
  credential?: RevealedCredential,
): Promise<Record<string, string>> {
  const write = (name: string, content: string): Promise<void> =>
    writeFile(join(folder, name), `${content}\n`, { mode: 0o600 });

  if (credential?.kind === 'ssh') {
    await write('key', credential.value);
    await write('known_hosts', credential.knownHosts);
  }
  if (credential?.kind === 'token') {
    await write('token', `username=${credential.username ?? TOKEN_USERNAME}\npassword=${credential.value}`);
  }
  return {
    RUNTREE_GIT: folder,
    GIT_ALLOW_PROTOCOL: transport === 'http' ? 'http:https' : transport,
    GIT_SSH_COMMAND: SSH,
    GIT_HTTP_LOW_SPEED_LIMIT: '1',
    GIT_HTTP_LOW_SPEED_TIME: String(STALL_SECONDS),
    // Bound to one origin, so that a redirect elsewhere does not get the token.
    ...(credential?.kind === 'token' && {
      GIT_CONFIG_COUNT: '1',
      GIT_CONFIG_KEY_0: `credential.${origin}.helper`,
      GIT_CONFIG_VALUE_0: '!cat "$RUNTREE_GIT/token"; :',
    }),
  };
}
