import { execFileSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Repo, scratch } from './repo';
import { webServer } from './web-server';

/** A published package, through this machine's npm. */
export function published(spec) {
  const folder = scratch();
  const name = execFileSync('npm', ['pack', spec, '--silent', '--prefer-offline'], { cwd: folder });
  return readFileSync(join(folder, String(name).trim()));
}

export function packageOf(manifest, files = {}) {
  const folder = new Repo();
  new Repo(join(folder.path, 'package')).write({ 'package.json': JSON.stringify(manifest), ...files });
  return execFileSync('tar', ['-cz', 'package'], { cwd: folder.path });
}

export function fileIn(tarball, name) {
  return execFileSync('tar', ['-xzO', '--wildcards', '--no-wildcards-match-slash', `*/${name}`], {
    input: tarball,
    maxBuffer: Infinity,
  });
}

export const integrityOf = (tarball) => `sha512-${hash('sha512', tarball, 'base64')}`;

/** As a company's mirror is: below a path, and without npm's signatures. */
export async function npmMirror(tarballs) {
  const files = new Map();
  const server = await webServer('https', ({ url }) => {
    const file = files.get(decodeURIComponent(url));
    return Buffer.isBuffer(file) ? file : JSON.stringify(file);
  });
  for (const tarball of tarballs) {
    const manifest = JSON.parse(fileIn(tarball, 'package.json'));
    const { name, version } = manifest;
    const path = `/mirror/${name}/-/${name.split('/').at(-1)}-${version}.tgz`;
    const dist = {
      tarball: server.url + path,
      shasum: hash('sha1', tarball),
      integrity: integrityOf(tarball),
    };
    const versions = { ...files.get(`/mirror/${name}`)?.versions, [version]: { ...manifest, dist } };
    files.set(path, tarball).set(`/mirror/${name}`, { name, 'dist-tags': { latest: version }, versions });
  }
  return Object.assign(server, { registry: `${server.url}/mirror/` });
}
