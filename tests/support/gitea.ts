import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, copyFileSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { freePort } from '../../cli/stack/ports';
import { findPrograms, isRoot } from '../../cli/stack/programs';
import { readSettings } from '../../server/settings';
import { until } from './until';

const PASSWORD = 'only-for-tests-1';
const NOBODY = { uid: 65534, gid: 65534 };

const configuration = (folder, port) => `
RUN_MODE = prod
WORK_PATH = ${folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
DISABLE_SSH = true
OFFLINE_MODE = true
LFS_START_SERVER = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[webhook]
ALLOWED_HOST_LIST = loopback
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
TYPE = channel
[api]
MAX_RESPONSE_ITEMS = 5
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
`;

/** A real Gitea on loopback. Its pages hold five items, so that a short list needs paging. */
export async function startGitea() {
  const folder = mkdtempSync(join(tmpdir(), 'runtree-gitea-'));
  const port = await freePort();
  const [program, config, log] = ['gitea', 'app.ini', 'log.txt'].map((name) => join(folder, name));
  // Gitea does not run as root, and no other account can reach a program in root's home.
  copyFileSync(
    findPrograms(readSettings(), 'gitea')[0] ?? join(readSettings().cache, 'gitea/bin/gitea'),
    program,
  );
  writeFileSync(config, configuration(folder, port));
  if (isRoot()) for (const path of [folder, config]) chownSync(path, NOBODY.uid, NOBODY.gid);

  const options = { cwd: folder, env: { PATH: process.env.PATH, HOME: folder }, ...(isRoot() && NOBODY) };
  const out = openSync(log, 'w');
  const child = spawn(program, ['web', '--config', config], { ...options, stdio: ['ignore', out, out] });
  const closed = once(child, 'close');
  const gitea = new Gitea(`http://127.0.0.1:${port}`, log, async () => {
    child.kill('SIGKILL');
    await closed;
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  });

  try {
    await until(
      'Gitea to start',
      async () => child.exitCode !== null || (await fetch(`${gitea.url}/api/healthz`)).ok,
    );
    if (child.exitCode !== null) throw new Error(readFileSync(log, 'utf8'));
    const admin = `admin user create --admin --username boss --email boss@example.com --password ${PASSWORD}`;
    execFileSync(program, [...admin.split(' '), '--config', config], { ...options, stdio: 'pipe' });
    gitea.admin = await new GiteaUser(gitea, 'boss').signIn(['all']);
    return gitea;
  } catch (error) {
    await gitea.stop();
    throw error;
  }
}

class Gitea {
  url;
  log;
  stop;
  admin;

  constructor(url, log, stop) {
    Object.assign(this, { url, log, stop });
  }

  get apiUrl() {
    return `${this.url}/api/v1`;
  }

  /** By default, with a token of just the scopes that docs/guides/forges.md asks for. */
  async user(name, scopes = ['write:repository', 'write:issue']) {
    const account = { username: name, email: `${name}@example.com`, password: PASSWORD };
    await this.admin.call('POST', '/admin/users', { ...account, must_change_password: false });
    return new GiteaUser(this, name).signIn(scopes);
  }

  [Symbol.asyncDispose]() {
    return this.stop();
  }
}

class GiteaUser {
  gitea;
  name;
  token;

  constructor(gitea, name) {
    Object.assign(this, { gitea, name });
  }

  async signIn(scopes) {
    this.token = (await this.call('POST', `/users/${this.name}/tokens`, { name: 'tests', scopes })).sha1;
    return this;
  }

  /** As the person, whatever the token may do. */
  async call(method, path, body?) {
    const response = await fetch(`${this.gitea.apiUrl}${path}`, {
      method,
      headers: {
        authorization: `Basic ${btoa(`${this.name}:${PASSWORD}`)}`,
        'content-type': 'application/json',
      },
      body: JSON.stringify(body),
    });
    const text = await response.text();
    const cause = response.status === 500 ? readFileSync(this.gitea.log, 'utf8').slice(-1000) : text;
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${cause}`);
    return response.headers.get('content-type')?.includes('json') && text ? JSON.parse(text) : text;
  }

  /** Private by default, with the files in one commit on `main`. */
  async repo(name, files = { 'a.txt': 'a\n' }, { isPrivate = true } = {}) {
    await this.call('POST', '/user/repos', { name, private: isPrivate, default_branch: 'main' });
    const repo = new GiteaRepo(this, `${this.name}/${name}`);
    await repo.commit(files);
    return repo;
  }
}

/** A repository as one user sees it. `as` gives another's view. */
class GiteaRepo {
  user;
  path;

  constructor(user, path) {
    Object.assign(this, { user, path });
  }

  get url() {
    return `${this.user.gitea.url}/${this.path}.git`;
  }

  as = (user) => new GiteaRepo(user, this.path);
  call = (method, path, body?) => this.user.call(method, `/repos/${this.path}${path}`, body);

  /** A Runtree project for it, which works with this user's token. */
  async project(api, settings = {}) {
    const secret = `GITEA_${this.user.name.toUpperCase()}`;
    await api.post('/secrets', { name: secret, value: this.user.token });
    const name = this.path.split('/')[1];
    return api.project(this.url, {
      name,
      credential: { kind: 'token', secret },
      forge: { kind: 'gitea' },
      ...settings,
    });
  }

  /** Commits files to a branch, which is made if `from` is given. Returns the commit's id. */
  async commit(files, { branch = 'main', from = undefined, message = 'Change' } = {}) {
    const changes = [];
    for (const [path, content] of Object.entries(files)) {
      const { sha } = await this.call('GET', `/contents/${path}?ref=${from ?? branch}`).catch(() => ({}));
      changes.push({
        operation: sha ? 'update' : 'create',
        path,
        sha,
        content: Buffer.from(content).toString('base64'),
      });
    }
    const where = from ? { branch: from, new_branch: branch } : { branch };
    return (await this.call('POST', '/contents', { ...where, message, files: changes })).commit.sha;
  }

  read = (path, ref = 'main') => this.call('GET', `/raw/${path}?ref=${ref}`);
  head = async (branch = 'main') => (await this.call('GET', `/branches/${branch}`)).commit.id;
  addCollaborator = (user, permission = 'write') =>
    this.call('PUT', `/collaborators/${user.name}`, { permission });

  async fork() {
    return new GiteaRepo(this.user, (await this.call('POST', '/forks', {})).full_name);
  }

  async issue(title, body = '') {
    return (await this.call('POST', '/issues', { title, body })).number;
  }

  /** Adds a label to an issue or pull request, and first to the repository if need be. */
  async label(number, name) {
    const known = (await this.all('/labels')).find((label) => label.name === name);
    const { id } = known ?? (await this.call('POST', '/labels', { name, color: '#336699' }));
    await this.call('POST', `/issues/${number}/labels`, { labels: [id] });
  }

  comment = (number, body) => this.call('POST', `/issues/${number}/comments`, { body });
  dependsOn(number, index) {
    const [owner, repo] = this.path.split('/');
    return this.call('POST', `/issues/${number}/dependencies`, { owner, repo, index });
  }

  withoutDependencies = () =>
    this.call('PATCH', '', { has_issues: true, internal_tracker: { enable_issue_dependencies: false } });

  comments = (number) => this.call('GET', `/issues/${number}/comments`);
  edit = (number, wording) => this.call('PATCH', `/issues/${number}`, wording);
  editComment = ({ id }, body) => this.call('PATCH', `/issues/comments/${id}`, { body });
  close = (number) => this.call('PATCH', `/issues/${number}`, { state: 'closed' });

  /** A fork's branch is `owner:branch`. */
  async pullRequest(head, { title = 'A change', body = '', base = 'main' } = {}) {
    return (await this.call('POST', '/pulls', { head, base, title, body })).number;
  }

  pullRequests = (state = 'all') => this.all(`/pulls?state=${state}`);

  /** Gitea takes a moment to learn that it can be merged. */
  merge(number) {
    const how = { Do: 'merge', delete_branch_after_merge: true };
    return until('the merge', () => this.call('POST', `/pulls/${number}/merge`, how).then(() => true));
  }

  /** `event` is REQUEST_CHANGES, APPROVED, COMMENT or PENDING, and each of `comments` is `{ path, line, side?, body }`. */
  review(number, body, { event = 'REQUEST_CHANGES', comments = [] } = {}) {
    const lines = comments.map(({ path, line, side = 'new', body }) => ({
      path,
      [`${side}_position`]: line,
      body,
    }));
    return this.call('POST', `/pulls/${number}/reviews`, { event, body, comments: lines });
  }

  /** `state` is pending, success, failure or error. */
  status(commit, state, { name = 'ci', description = '', url = '' } = {}) {
    return this.call('POST', `/statuses/${commit}`, { state, context: name, description, target_url: url });
  }

  /** The latest of each name. */
  async statuses(commit) {
    const { statuses } = await this.call('GET', `/commits/${commit}/status`);
    return (statuses ?? []).map(({ context: name, status: state, description, target_url: url }) => ({
      ...{ name, state, description, url },
    }));
  }

  /** For a merge into `main`. Each is a name or a glob. */
  requireChecks(patterns) {
    const rule = { rule_name: 'main', enable_push: true, enable_status_check: true };
    return this.call('POST', '/branch_protections', { ...rule, status_check_contexts: patterns });
  }

  /** From then on `main` takes only this user's pushes, and a merge needs the `checks` and so many `approvals`. */
  protect({ checks = [], approvals = 0 } = {}) {
    return this.call('POST', '/branch_protections', {
      ...{ rule_name: 'main', required_approvals: approvals },
      ...{ enable_push: true, enable_push_whitelist: true, push_whitelist_usernames: [this.user.name] },
      ...{ enable_status_check: checks.length > 0, status_check_contexts: checks },
    });
  }

  /** Of merge, rebase and squash. */
  allowMerges(methods) {
    return this.call('PATCH', '', {
      ...{ has_pull_requests: true, allow_fast_forward_only_merge: false, allow_rebase_explicit: false },
      allow_merge_commits: methods.includes('merge'),
      allow_rebase: methods.includes('rebase'),
      allow_squash_merge: methods.includes('squash'),
    });
  }

  issueState = async (number) => (await this.call('GET', `/issues/${number}`)).state;

  /** Sends every event that Runtree reads. */
  async webhook(url, secret, { isJson = true } = {}) {
    // Pushes are reported from a queue, and the one that made the repository is no event of the test's.
    await until('the first push', async () =>
      (await this.call('GET', '/activities/feeds')).some(({ op_type }) => op_type === 'commit_repo'),
    );
    const events = ['push', 'issues', 'issue_comment', 'pull_request', 'status'];
    const config = { url, secret, content_type: isJson ? 'json' : 'form' };
    return this.call('POST', '/hooks', { type: 'gitea', active: true, events, config });
  }

  webhooks = async () => (await this.all('/hooks')).map(({ config }) => config.url);

  async all(path) {
    const items = [];
    for (let page = 1; ; page++) {
      const found = await this.call('GET', `${path}${path.includes('?') ? '&' : '?'}page=${page}`);
      if (found.length === 0) return items;
      items.push(...found);
    }
  }
}
