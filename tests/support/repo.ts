import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const GIT_ENV = {
  PATH: process.env.PATH,
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_ALLOW_PROTOCOL: 'file',
  GIT_AUTHOR_NAME: 'Test',
  GIT_AUTHOR_EMAIL: 'test@example.com',
  GIT_COMMITTER_NAME: 'Test',
  GIT_COMMITTER_EMAIL: 'test@example.com',
};

export function scratch() {
  return mkdtempSync(join(process.env.TEST_FOLDER, 'folder-'));
}

export class Repo {
  path;

  constructor(path = scratch()) {
    this.path = path;
  }

  git(...args) {
    return execFileSync('git', args, {
      cwd: this.path,
      env: GIT_ENV,
      encoding: 'utf8',
      stdio: 'pipe',
    }).trim();
  }

  write(files) {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(join(this.path, name)), { recursive: true });
      writeFileSync(join(this.path, name), content);
    }
    return this;
  }

  read(name, encoding = 'utf8') {
    return readFileSync(join(this.path, name), encoding);
  }

  commit(files = {}) {
    this.write(files).git('add', '--all');
    this.git('commit', '--message=Change');
    return this.git('rev-parse', 'HEAD');
  }

  clone(...flags) {
    const clone = new Repo();
    clone.git('clone', ...flags, this.path, '.');
    return clone;
  }

  /** A clone with the patch applied. */
  patched(patch) {
    const clone = this.clone();
    execFileSync('git', ['apply'], { cwd: clone.path, env: GIT_ENV, input: patch, stdio: 'pipe' });
    return clone;
  }
}

export function emptyRepo() {
  const repo = new Repo();
  repo.git('init', '--initial-branch=main');
  return repo;
}

export function makeRepo(files = { 'a.txt': 'a\n' }) {
  const repo = emptyRepo();
  repo.commit(files);
  return repo;
}
