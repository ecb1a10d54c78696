// Files that usually hold secrets. While git does not track them, they stay on the user's machine.
import { closeSync, existsSync, lstatSync, openSync, readSync } from 'node:fs';
import { join } from 'node:path';
import picomatch from 'picomatch';
import { KB } from '../../domain/common/text';

const hasSecretName = picomatch(
  [
    '{.env,.env.*,.env-*,.env_*,*.env,.envrc,.dev.vars}',
    'id_{rsa,dsa,ecdsa,ed25519}{,_sk}',
    '*.{key,p8,p12,pfx,ppk,jks,keystore,kdbx}',
    '{.netrc,_netrc,.npmrc,.pypirc,.pgpass,.my.cnf,.htpasswd,.git-credentials,.vault-token}',
    '{credentials,.credentials,secrets,.secrets}.{json,yaml,yml,toml}',
    '{.secrets,kubeconfig,client_secret*.json}',
    '*.{tfvars,tfvars.json,tfstate,tfstate.backup}',
    '{.ssh,.aws,.gnupg,.kube}/**',
    '.docker/config.json',
  ].map((glob) => `**/${glob}`),
  { dot: true, nocase: true, ignore: '**/*.{example,sample,template,dist,pub}{,.env}' },
);

/** A key's header with a line break after it, plain or escaped. Code that only mentions the header has no break. */
const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----(\r?\n|\\n)/;
const START_BYTES = 32 * KB;

/** By its name, or by a private key near its start. `path` is relative to `root`. */
export function usuallyHoldsSecrets(root: string, path: string): boolean {
  const file = join(root, path);
  // Git stores only where a link points.
  if (!existsSync(file) || !lstatSync(file).isFile()) return false;
  return hasSecretName(path) || PRIVATE_KEY.test(readStart(file));
}

function readStart(file: string): string {
  const start = Buffer.allocUnsafe(START_BYTES);
  const descriptor = openSync(file, 'r');
  try {
    return start.toString('latin1', 0, readSync(descriptor, start));
  } finally {
    closeSync(descriptor);
  }
}
