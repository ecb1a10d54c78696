// Stands in for a hosted forge, with the same helpers as the real Gitea has. A dialect gives its routes and payloads.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import express from 'express';
import { httpGitServer } from '../git-server';
import { Repo, scratch } from '../repo';
import { protect } from './merging';

const PAGE_SIZE = 5;
const NO_COMMIT = '0'.repeat(40);

export async function startFake(dialect) {
  const app = express().use(express.json());
  const server = app.listen(0, '127.0.0.1');
  await once(server, 'listening');
  const git = await httpGitServer('http', { token: undefined });
  const url = `http://127.0.0.1:${server.address().port}`;

  let lastId = 1000;
  const forge = {
    dialect,
    url,
    apiUrl: url + dialect.apiPath,
    gitUrl: git.urlOf({ path: '' }),
    users: [],
    repos: new Map(),
    nextId: () => ++lastId,
    user: async (name) => forge.users[forge.users.push(new FakeUser(forge, name)) - 1],
    async [Symbol.asyncDispose]() {
      server.close().closeAllConnections();
      await git[Symbol.asyncDispose]();
    },
  };
  if (dialect.front) app.use(dialect.front(forge));
  app.use('/api', (request, response, next) => {
    request.user ??= forge.users.find(({ token }) => request.headers.authorization === `Bearer ${token}`);
    return request.user ? next() : response.status(401).json(dialect.unauthorised);
  });
  if (dialect.graphql) app.post('/api/graphql', dialect.graphql(forge));
  app.use(dialect.apiPath, dialect.routes(forge), (_, response) =>
    response.status(404).json(dialect.notFound),
  );
  return forge;
}

/** Answers with one page of a list. */
export function paged({ originalUrl, headers, query }, response, items, wrap = (page) => page) {
  const size = Math.min(Number(query.per_page ?? PAGE_SIZE), PAGE_SIZE);
  const number = Number(query.page ?? 1);
  const linkTo = (page) => {
    const url = new URL(originalUrl, `http://${headers.host}`);
    url.searchParams.set('page', page);
    return url.href;
  };
  const last = Math.ceil(items.length / size);
  if (last > 1) {
    response.links({
      first: linkTo(1),
      ...(number < last && { next: linkTo(number + 1) }),
      last: linkTo(last),
    });
  }
  response.json(wrap(items.slice((number - 1) * size, number * size)));
}

/** Whether a thread has every label of a query. */
export const hasLabels =
  ({ labels: wanted }) =>
  ({ labels }) =>
    (wanted?.split(',') ?? []).every((name) =>
      labels.some((own) => own.toLowerCase() === name.toLowerCase()),
    );

class FakeUser {
  forge;
  name;
  id;
  token = `made-up-${randomUUID()}`;

  constructor(forge, name) {
    Object.assign(this, { forge, name, id: forge.nextId() });
  }

  async repo(name, files = { 'a.txt': 'a\n' }, { isPrivate = true } = {}) {
    const git = new Repo(join(scratch(), ...this.forge.dialect.subgroups, name));
    mkdirSync(git.path, { recursive: true });
    git.git('init', '--initial-branch=main');
    git.git('config', 'receive.denyCurrentBranch', 'updateInstead');
    git.commit(files);
    const state = new RepoState(this.forge, git, isPrivate);
    state.roles.set(this.name, 'admin');
    this.forge.repos.set(state.path, state);
    return new FakeRepo(this, state);
  }
}

/** What the forge knows of a repository. Its changes call the webhooks, whether a test or the API makes them. */
class RepoState {
  forge;
  git;
  isPrivate;
  id;
  path;
  roles = new Map();
  issues = [];
  pulls = [];
  checks = [];
  /** Workflow runs, or pipelines. */
  runs = [];
  /** What a merge into `main` needs. */
  rules = {};
  hooks = [];
  hasDependencies = true;

  constructor(forge, git, isPrivate) {
    Object.assign(this, { forge, git, isPrivate, id: forge.nextId() });
    this.path = relative(process.env.TEST_FOLDER, git.path);
  }

  get webUrl() {
    return `${this.forge.url}/${this.path}`;
  }

  /** An app's token has no roles, and `covers` its repositories. */
  isVisibleTo = (user) => !this.isPrivate || (user.covers?.(this) ?? this.roles.has(user.name));
  mayWrite = (user) => user.covers?.(this) ?? ['write', 'admin'].includes(this.roles.get(user.name));
  mayAdminister = (user) => this.roles.get(user.name) === 'admin';
  hasBranch = (branch) => this.git.git('branch', '--list', branch) !== '';
  headOf = (pull) =>
    pull.endedAt ?? this.git.git('rev-parse', pull.fork ? `fork/${pull.branch}` : pull.branch);
  changedPaths = (pull) =>
    this.git.git('diff', '--name-only', `${pull.base}...${this.headOf(pull)}`).split('\n');

  openPull = (branch, base) =>
    this.pulls.find(
      (pull) => pull.state === 'open' && !pull.fork && pull.branch === branch && pull.base === base,
    );

  async add(kind, author, fields) {
    const list = kind === 'issue' ? this.issues : this.pulls;
    const taken = this.forge.dialect.numbersApart ? list : [...this.issues, ...this.pulls];
    const thread = {
      kind,
      id: this.forge.nextId(),
      number: taken.length + 1,
      author,
      state: 'open',
      ...fields,
    };
    list.push(
      Object.assign(thread, {
        labels: [],
        labellings: [],
        edits: [],
        blockers: [],
        comments: [],
        reviews: [],
      }),
    );
    await this.announce('opened', author, { thread });
    return thread;
  }

  async addComment(thread, author, fields) {
    const comment = { id: this.forge.nextId(), author, at: new Date(), ...fields };
    thread.comments.push(comment);
    await this.announce('commented', author, { thread, comment });
    return comment;
  }

  async addCheck(sender, fields) {
    const check = { id: this.forge.nextId(), ...fields };
    const isReplaced = (old) =>
      old.commit === check.commit && old.name === check.name && old.run === check.run;
    this.checks = [...this.checks.filter((old) => !isReplaced(old)), check];
    await this.announce('checked', sender, { check });
    return check;
  }

  async announce(what, sender, facts) {
    const { payloads, request } = this.forge.dialect;
    // A forge words an event once, for all its webhooks.
    let message;
    for (const hook of [...this.hooks, ...(this.forge.appHooksOf?.(this) ?? [])]) {
      message ??= payloads(this, sender)[what](facts);
      if (hook.events && !hook.events.includes(message.name)) continue;
      hook.resend = () => fetch(hook.url, { method: 'POST', ...request(message, hook) });
      await hook.resend();
    }
  }
}

class FakeRepo {
  user;
  state;
  isFork;

  constructor(user, state, isFork = false) {
    Object.assign(this, { user, state, isFork });
  }

  get path() {
    return this.state.path;
  }

  get url() {
    return this.state.forge.gitUrl + this.path;
  }

  as = (user) => new FakeRepo(user, this.state);
  fork = async () => new FakeRepo(this.user, this.state, true);
  addCollaborator = async (user, role = 'write') => this.state.roles.set(user.name, role);
  head = async (branch = 'main') => this.state.git.git('rev-parse', branch);
  read = async (path, ref = 'main') => `${this.state.git.git('show', `${ref}:${path}`)}\n`;

  async project(api, settings = {}) {
    const { dialect, apiUrl } = this.state.forge;
    const secret = `FORGE_${this.user.name.toUpperCase()}`;
    await api.post('/secrets', { name: secret, value: this.user.token });
    return api.project(this.url, { forge: { kind: dialect.kind, apiUrl, secret }, ...settings });
  }

  async commit(files, { branch = 'main', from = undefined } = {}) {
    const { git, pulls } = this.state;
    const name = this.isFork ? `fork/${branch}` : branch;
    const before = from ? NO_COMMIT : git.git('rev-parse', name);
    git.git('checkout', ...(from ? ['-b', name, from] : [name]));
    const commit = git.commit(files);
    git.git('checkout', 'main');

    if (!this.isFork) await this.state.announce('pushed', this.user, { branch, before, commit });
    const thread = pulls.find(
      (pull) => pull.state === 'open' && pull.branch === branch && pull.fork === this.isFork,
    );
    if (thread) await this.state.announce('synchronised', this.user, { thread, before });
    return commit;
  }

  async issue(title, body = '') {
    return (await this.state.add('issue', this.user, { title, body })).number;
  }

  async pullRequest(head, { title = 'A change', body = '', base = 'main' } = {}) {
    const fields = { title, body, base, branch: head.split(':').at(-1), fork: head.includes(':') };
    return (await this.state.add('pull_request', this.user, fields)).number;
  }

  /** `kind` matters only where an issue and a pull request can have one number. */
  #thread(number, kind = 'issue') {
    const { issues, pulls } = this.state;
    return (kind === 'issue' ? [...issues, ...pulls] : pulls).find((thread) => thread.number === number);
  }

  async label(number, label, kind?) {
    const thread = this.#thread(number, kind);
    thread.labels.push(label);
    thread.labellings.push({ label, author: this.user, at: new Date() });
    await this.state.announce('labelled', this.user, { thread, label });
  }

  dependsOn = async (number, blocker) => this.#thread(number).blockers.push(this.#thread(blocker));
  withoutDependencies = async () => (this.state.hasDependencies = false);

  comment = (number, body, kind?, more = {}) =>
    this.state.addComment(this.#thread(number, kind), this.user, { body, ...more });
  edit = async (number, wording) => {
    const thread = Object.assign(this.#thread(number), wording);
    const edit = { id: this.state.forge.nextId(), author: this.user, at: new Date() };
    thread.edits.push(...Object.keys(wording).map((field) => ({ ...edit, field })));
    return thread;
  };
  editComment = async (comment, body) => Object.assign(comment, { body, editedAt: new Date() });
  requireChecks = async (names) => Object.assign(this.state.rules, { protection: names });
  protect = async (rules?) => protect(this.state, rules);
  /** Of merge, rebase and squash. */
  allowMerges = async (methods) => Object.assign(this.state.rules, { methods });
  pullRequests = async () => this.state.pulls;
  comments = async (number, kind?) => this.#thread(number, kind).comments;
  issueState = async (number) => this.#thread(number).state;

  async close(number, kind?) {
    const thread = this.#thread(number, kind);
    Object.assign(thread, { state: 'closed', endedAt: thread.branch && this.state.headOf(thread) });
    if (thread.branch) await this.state.announce('closed', this.user, { thread });
  }

  async merge(number) {
    const pull = this.#thread(number, 'pull_request');
    Object.assign(pull, { state: 'merged', endedAt: this.state.headOf(pull) });
    this.state.git.git('merge', pull.branch);
    pull.mergeCommit = await this.head();
    this.state.git.git('branch', '--delete', pull.branch);
  }

  async review(number, body, { event = 'REQUEST_CHANGES', comments = [] } = {}) {
    const thread = this.#thread(number, 'pull_request');
    const { nextId } = this.state.forge;
    const [head, base] = [this.state.headOf(thread), await this.head(thread.base)];
    const lines = comments.map((comment) => {
      const { path, line, startLine = line, side = 'new' } = comment;
      const text = this.state.git.git('show', `${side === 'new' ? head : base}:${path}`);
      return { ...comment, id: nextId(), startLine, side, head, base, above: text.split('\n', line) };
    });
    const review = { id: nextId(), author: this.user, at: new Date(), event, body, comments: lines };
    thread.reviews.push(review);
    if (event === 'PENDING') return;
    for (const comment of lines) {
      await this.state.announce('commentedOnLine', this.user, { thread, comment, review });
    }
    await this.state.announce('reviewed', this.user, { thread, review });
  }

  /** With a `log`, it is a job of the forge's own CI. */
  async status(commit, state, { name = 'ci', description = '', url = '', ...more } = {}) {
    await this.state.addCheck(this.user, { commit, state, name, description, url, ...more });
  }

  /** The latest of each name. */
  statuses = async (commit) =>
    this.state.checks
      .filter((check) => check.commit === commit)
      .map(({ name, state, description, url }) => ({ name, state, description, url }));

  /**
   * A run of the forge's own CI, with the states of its `jobs` by name. With `merging`, it is GitLab's merged results
   * pipeline of that pull request.
   */
  async ciRun(head, state, { jobs = {}, workflow = 'CI', event = 'push', merging = 0, ...more } = {}) {
    const { forge, git } = this.state;
    const pull = merging && this.#thread(merging, 'pull_request');
    const commit = pull
      ? git.git('commit-tree', `${head}^{tree}`, '-p', pull.base, '-p', head, '-m', 'Merge')
      : head;
    const run = { id: forge.nextId(), commit, state, workflow, event, pull, ...more };
    this.state.runs.push(run);
    for (const [name, state] of Object.entries(jobs)) {
      this.state.checks.push({ id: forge.nextId(), commit, state, name, run, log: more.log ?? '' });
    }
    if (pull) await this.state.announce('checked', this.user, { check: run });
  }

  async webhook(url, secret, options = {}) {
    const hook = { id: this.state.forge.nextId(), url, secret, ...options };
    this.state.hooks.push(hook);
    return hook;
  }

  webhooks = async () => this.state.hooks.map(({ url }) => url);
}
