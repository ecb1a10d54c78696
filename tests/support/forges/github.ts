// Paths, fields and statuses follow GitHub's OpenAPI descriptions of its REST API and its webhooks.
import { createHash, createHmac, randomUUID } from 'node:crypto';
import { Router } from 'express';
import { hasLabels, paged, startFake } from './fake';
import { allows, mergePull, obstacleTo } from './merging';

const notFound = { message: 'Not Found', status: '404' };
const forbidden = { message: 'Resource not accessible by personal access token', status: '403' };
const invalid = (error) => ({
  message: 'Validation Failed',
  errors: [{ resource: 'PullRequest', ...error }],
});

const user = ({ id, name }) => ({ id, login: name, type: 'User' });
const repository = ({ id, path, webUrl, rules }) => ({
  id,
  full_name: path,
  html_url: webUrl,
  default_branch: 'main',
  allow_merge_commit: allows({ rules }, 'merge'),
  allow_rebase_merge: allows({ rules }, 'rebase'),
  allow_squash_merge: allows({ rules }, 'squash'),
});
const time = (date) => date.toISOString().replace(/\.\d+/, '');
const comment = ({ id, author, body, at, editedAt = at }) => ({
  ...{ id, user: user(author), body },
  ...{ created_at: time(at), updated_at: time(editedAt) },
});

function thread(repo, { kind, id, number, title, body, state, author, labels }) {
  return {
    ...{ id, number, title, body: body || null, user: user(author) },
    state: state === 'open' ? 'open' : 'closed',
    html_url: `${repo.webUrl}/${kind === 'issue' ? 'issues' : 'pull'}/${number}`,
    labels: labels.map((name) => ({ name })),
    updated_at: time(new Date()),
  };
}

function issue(repo, found) {
  const shown = thread(repo, found);
  return found.kind === 'issue' ? shown : { ...shown, pull_request: { html_url: shown.html_url } };
}

function pull(repo, found) {
  const owner = repo.path.split('/')[0];
  const end = (ref, sha, id, login) => ({ ref, sha, label: `${login}:${ref}`, repo: { id } });
  const source = found.fork ? [found.author.id, found.author.name] : [repo.id, owner];
  return {
    ...thread(repo, found),
    draft: found.draft ?? false,
    merged_at: found.state === 'merged' ? new Date().toISOString() : null,
    merge_commit_sha: found.mergeCommit ?? null,
    head: end(found.branch, repo.headOf(found), ...source),
    base: end(found.base, repo.git.git('rev-parse', found.base), repo.id, owner),
  };
}

function mergeableState(repo, found) {
  if (found.state !== 'open') return 'unknown';
  const obstacle = obstacleTo(repo, found);
  return obstacle ? (obstacle === 'conflict' ? 'dirty' : 'blocked') : 'clean';
}

/** An administrator may merge against the branch's protection, but not against a rule of linear history. */
function merge({ repo, pull: found, user: sender, body }, response) {
  // As in a repository whose merge commits have the description as their message.
  const { sha, merge_method: method = 'merge', commit_message: message = found.body } = body;
  const refuse = (status, message) => response.status(status).json({ message, status: String(status) });
  const state = mergeableState(repo, found);
  if (!repo.mayWrite(sender)) return response.status(403).json(forbidden);
  if (state === 'unknown' || state === 'dirty') return refuse(405, 'Pull Request is not mergeable');
  if (sha && sha !== repo.headOf(found)) {
    return refuse(409, 'Head branch was modified. Review and try the merge again.');
  }
  if (state === 'blocked' && repo.roles.get(sender.name) !== 'admin') {
    return refuse(405, 'At least 1 approving review is required by reviewers with write access.');
  }
  if (!allows(repo, method) || (method === 'merge' && repo.rules.isLinear)) {
    const name = { merge: 'Merge commits', rebase: 'Rebase merges', squash: 'Squash merges' }[method];
    return refuse(405, `${name} are not allowed on this repository.`);
  }
  const prose = found.body?.replace(/(`+)[^]*?\1/g, '');
  mergePull(repo, found, method, `${prose}\n${message}`);
  response.json({ sha: found.mergeCommit, merged: true, message: 'Pull Request successfully merged' });
}

function job({ id, name, state, url, commit }) {
  const conclusion = state === 'pending' ? null : state;
  return {
    id,
    name,
    head_sha: commit,
    status: conclusion ? 'completed' : 'in_progress',
    conclusion,
    html_url: url || `https://github.test/runs/${id}`,
  };
}

/** A job that was reported by itself has a workflow to itself. */
const runOf = (check) => check.run ?? { ...check, workflow: `Workflow of ${check.name}`, event: 'push' };

function workflowRun({ workflow, event, ...run }) {
  return {
    ...job({ ...run, name: workflow }),
    ...{ event, head_branch: 'fix', check_suite_id: run.id },
    workflow_id: createHash('sha1').update(workflow).digest().readUInt32BE(),
  };
}

function checkRun(check) {
  return {
    ...job(check),
    check_suite: { id: runOf(check).id },
    app: { slug: 'github-actions' },
    output: { title: check.description || null, summary: null },
  };
}

function status({ id, name, state, url, description }) {
  return { id, context: name, state, target_url: url || null, description: description || null };
}

const REVIEW_STATES = {
  REQUEST_CHANGES: 'CHANGES_REQUESTED',
  APPROVED: 'APPROVED',
  COMMENT: 'COMMENTED',
  PENDING: 'PENDING',
};
const review = (found) => ({ ...comment(found), state: REVIEW_STATES[found.event] });
const lineComment = (found, { id, path, body, line, startLine, side, above }) => ({
  ...{ id, path, body, line, original_line: line, original_start_line: startLine < line ? startLine : null },
  side: side === 'old' ? 'LEFT' : 'RIGHT',
  diff_hunk: ['@@ -1 +1 @@', ...above.map((text) => (side === 'old' ? '-' : '+') + text)].join('\n'),
  ...{ pull_request_review_id: found.id, user: user(found.author), position: 1 },
});

function hookRoutes(forge) {
  const shown = (repo, { id, url, events = ['push'], isJson }) => ({
    ...{ id, name: 'web', active: true, events, url: `${forge.apiUrl}/repos/${repo.path}/hooks/${id}` },
    config: { url, content_type: isJson ? 'json' : 'form', secret: '********' },
  });
  // A change replaces the whole `config`, and so drops a secret that it leaves out.
  const read = ({ events = ['push'], config }) => ({
    ...{ events, url: config.url, secret: config.secret ?? '', isJson: config.content_type === 'json' },
  });
  const refusal = (message) => invalid({ resource: 'Hook', code: 'custom', message });
  return Router()
    .use(({ repo, user }, _, next) => next(repo.mayAdminister(user) ? undefined : 'router'))
    .param('id', (request, _, next, id) => {
      request.hook = request.repo.hooks.find((hook) => hook.id === Number(id));
      next(request.hook ? undefined : 'router');
    })
    .get('/', (request, response) =>
      paged(
        request,
        response,
        request.repo.hooks.map((hook) => shown(request.repo, hook)),
      ),
    )
    .post('/', ({ repo, body }, response) => {
      const hook = { id: forge.nextId(), ...read(body) };
      if (repo.hooks.some(({ url }) => url === hook.url)) {
        return response.status(422).json(refusal('Hook already exists on this repository'));
      }
      repo.hooks.push(hook);
      response.status(201).json(shown(repo, hook));
    })
    .patch('/:id', ({ repo, hook, body }, response) =>
      response.json(shown(repo, Object.assign(hook, read(body)))),
    )
    .delete('/:id', ({ repo, hook }, response) => {
      repo.hooks.splice(repo.hooks.indexOf(hook), 1);
      response.status(204).end();
    });
}

function repositoryRoutes(forge) {
  const router = Router();
  const numbered = (name, among) =>
    router.param(name, (request, _, next, value) => {
      request[name] = among(request).find((found) => (found.number ?? found.id) === Number(value));
      next(request[name] ? undefined : 'router');
    });
  numbered('issue', ({ repo }) => [...repo.issues, ...repo.pulls]);
  numbered('pull', ({ repo }) => repo.pulls);
  numbered('review', (request) => request.pull.reviews);
  numbered('job', ({ repo }) => repo.checks);
  const jobsOf = (repo, sha) => repo.checks.filter(({ commit, log }) => commit === sha && log !== undefined);

  return router
    .use('/hooks', hookRoutes(forge))
    .get('/', ({ repo }, response) => response.json(repository(repo)))
    .get('/collaborators/:name/permission', ({ repo, params }, response, next) => {
      const known = forge.users.find(({ name }) => name === params.name);
      const permission = repo.roles.get(params.name) ?? (repo.isPrivate ? 'none' : 'read');
      return known ? response.json({ permission, role_name: permission, user: user(known) }) : next();
    })
    .get('/pulls', (request, response) => {
      const { repo, query } = request;
      const { state = 'open', head } = query;
      const found = repo.pulls.toReversed().map((each) => pull(repo, each));
      // A `head` without its owner is ignored.
      const matches = (each) =>
        ['all', each.state].includes(state) && (!head?.includes(':') || each.head.label === head);
      paged(request, response, found.filter(matches));
    })
    .post('/pulls', async ({ repo, user: author, body: { head, base, title, body, draft } }, response) => {
      if (!repo.mayWrite(author)) return response.status(403).json(forbidden);
      const field = !repo.hasBranch(head) ? 'head' : !repo.hasBranch(base) && 'base';
      if (field) return response.status(422).json(invalid({ field, code: 'invalid' }));
      if (repo.openPull(head, base)) {
        return response
          .status(422)
          .json(invalid({ code: 'custom', message: `A pull request already exists for ${head}.` }));
      }
      const made = await repo.add('pull_request', author, {
        branch: head,
        base,
        title,
        body,
        draft,
        fork: false,
      });
      response.status(201).json(pull(repo, made));
    })
    .get('/pulls/:pull', ({ repo, pull: found }, response) =>
      response.json({ ...pull(repo, found), mergeable_state: mergeableState(repo, found) }),
    )
    .patch('/pulls/:pull', ({ repo, pull: found, body }, response) =>
      body.body?.length > 65_536
        ? response.status(422).json(invalid({ field: 'body', code: 'custom', message: 'body is too long' }))
        : response.json(pull(repo, Object.assign(found, body))),
    )
    .put('/pulls/:pull/merge', merge)
    .patch('/issues/:issue', ({ repo, issue: found, body }, response) =>
      response.json(issue(repo, Object.assign(found, body))),
    )
    .get('/pulls/:pull/files', (request, response) =>
      paged(
        request,
        response,
        request.repo.changedPaths(request.pull).map((filename) => ({ filename })),
      ),
    )
    .get('/pulls/:pull/reviews', (request, response) =>
      paged(request, response, request.pull.reviews.map(review)),
    )
    .get('/pulls/:pull/reviews/:review/comments', (request, response) =>
      paged(
        request,
        response,
        // Unlike the pull request's list, this one has no `line`.
        request.review.comments.map((each) => lineComment(request.review, { ...each, line: undefined })),
      ),
    )
    .get('/pulls/:pull/comments', (request, response) =>
      paged(
        request,
        response,
        request.pull.reviews.flatMap((found) => found.comments.map((each) => lineComment(found, each))),
      ),
    )
    .get('/branches/:branch', ({ repo, params: { branch: name } }, response, next) => {
      const contexts = (name === 'main' && repo.rules.protection) || [];
      const enabled = contexts.length > 0;
      const checks = { enforcement_level: enabled ? 'non_admins' : 'off', contexts };
      if (!repo.hasBranch(name)) return next('router');
      const hasRules = name === 'main' && Boolean(repo.rules.protection ?? repo.rules.ruleset);
      response.json({ name, protected: hasRules, protection: { enabled, required_status_checks: checks } });
    })
    .get('/rules/branches/:branch', (request, response) => {
      const { isPrivate, rules } = request.repo;
      // As on the free plan.
      if (isPrivate) return response.status(403).json({ message: 'Upgrade to GitHub Pro', status: '403' });
      const required_status_checks = rules.ruleset?.map((context) => ({ context }));
      const all = [
        { type: rules.hasQueue ? 'merge_queue' : 'deletion' },
        { type: 'required_status_checks', parameters: { required_status_checks } },
      ];
      paged(request, response, rules.ruleset && request.params.branch === 'main' ? all : []);
    })
    .get('/issues', (request, response) => {
      const { repo, query } = request;
      const found = [...repo.issues, ...repo.pulls]
        .filter(hasLabels(query))
        .sort((a, b) => b.number - a.number);
      const all = found.map((each) => issue(repo, each));
      paged(
        request,
        response,
        all.filter(({ state }) => ['all', state].includes(query.state ?? 'open')),
      );
    })
    .get('/issues/:issue/dependencies/blocked_by', (request, response, next) => {
      const { repo, issue: found } = request;
      return repo.hasDependencies
        ? paged(
            request,
            response,
            found.blockers.map((each) => issue(repo, each)),
          )
        : next('router');
    })
    .get('/issues/:issue', (request, response) => response.json(issue(request.repo, request.issue)))
    .get('/issues/:issue/comments', (request, response) =>
      paged(request, response, request.issue.comments.map(comment)),
    )
    .post('/issues/:issue/comments', async ({ repo, issue: found, user: author, body: { body } }, response) =>
      response.status(201).json(comment(await repo.addComment(found, author, { body }))),
    )
    .post('/statuses/:sha', async ({ repo, user: sender, params, body }, response) => {
      const { context: name, state, description, target_url: url } = body;
      if (!repo.mayWrite(sender)) return response.status(403).json(forbidden);
      if (description.length > 140 || !['error', 'failure', 'pending', 'success'].includes(state)) {
        return response.status(422).json(invalid({ resource: 'Status', code: 'custom' }));
      }
      const check = await repo.addCheck(sender, { commit: params.sha, name, state, description, url });
      response.status(201).json(status(check));
    })
    .get('/commits/:sha/status', (request, response) => {
      const all = request.repo.checks.filter(
        ({ commit, log }) => commit === request.params.sha && log === undefined,
      );
      // Without any status, the combined state is `pending`.
      const state =
        ['failure', 'pending', 'success'].find((worst) => all.some((one) => one.state === worst)) ??
        'pending';
      paged(request, response, all.map(status), (statuses) => ({ state, total_count: all.length, statuses }));
    })
    .get('/commits/:sha/check-runs', (request, response) => {
      if (request.user.isFineGrained) return response.status(403).json(forbidden);
      const all = jobsOf(request.repo, request.params.sha)
        .filter(({ awaitsTurn }) => !awaitsTurn)
        .map(checkRun);
      paged(request, response, all, (check_runs) => ({ total_count: all.length, check_runs }));
    })
    .get('/actions/runs', (request, response) => {
      const { repo, query } = request;
      const runs = repo.runs.filter(({ commit }) => commit === query.head_sha);
      const all = [...new Set([...runs, ...jobsOf(repo, query.head_sha).map(runOf)])]
        .map(workflowRun)
        .reverse();
      paged(request, response, all, (workflow_runs) => ({ total_count: all.length, workflow_runs }));
    })
    .get('/actions/runs/:run/jobs', ({ repo, params }, response) => {
      const jobs = repo.checks.filter((check) => runOf(check).id === Number(params.run)).map(job);
      response.json({ total_count: jobs.length, jobs });
    })
    .get('/actions/jobs/:job/logs', (request, response, next) =>
      request.job.log ? response.redirect(302, request.job.log) : next('router'),
    );
}

/** It knows one query: an issue's history. */
function graphql(forge) {
  return ({ body: { variables } }, response) => {
    const { owner, name, number } = variables;
    const { labellings, edits } = forge.repos
      .get(`${owner}/${name}`)
      .issues.find((each) => each.number === number);
    const [edit, renaming] = ['body', 'title'].map((field) => edits.findLast((each) => each.field === field));
    const nodes = labellings.map(({ label, author, at }) => ({
      label: { name: label },
      actor: { login: author.name },
      createdAt: time(at),
    }));
    const issue = {
      lastEditedAt: edit ? time(edit.at) : null,
      labellings: { nodes },
      renamings: { nodes: renaming ? [{ createdAt: time(renaming.at) }] : [] },
    };
    response.json({ data: { repository: { issue } } });
  };
}

function routes(forge) {
  return Router()
    .get('/search/issues', (request, response) => {
      const terms = request.query.q.match(/"[^"]*"|\S+/g);
      const repos = terms.flatMap((term) => (term.startsWith('repo:') ? forge.repos.get(term.slice(5)) : []));
      const fits = (found) => (term) =>
        ({ 'is:issue': found.kind === 'issue', 'is:open': found.state === 'open' })[term] ??
        (term.startsWith('repo:') ||
          `${found.title} ${found.body}`.toLowerCase().includes(term.replaceAll('"', '').toLowerCase()));
      const all = repos.flatMap((repo) =>
        [...repo.issues, ...repo.pulls]
          .filter((found) => terms.every(fits(found)))
          .map((found) => issue(repo, found)),
      );
      paged(request, response, all.reverse(), (items) => ({
        total_count: all.length,
        incomplete_results: false,
        items,
      }));
    })
    .use(
      '/repos/:owner/:name',
      (request, _, next) => {
        request.repo = forge.repos.get(`${request.params.owner}/${request.params.name}`);
        next(request.repo?.isVisibleTo(request.user) ? undefined : 'router');
      },
      repositoryRoutes(forge),
    );
}

function payloads(repo, sender) {
  const event = (name, fields) => ({
    name,
    payload: { ...fields, repository: repository(repo), sender: user(sender) },
  });
  const about = (found, fields) =>
    found.kind === 'issue'
      ? event('issues', { ...fields, issue: issue(repo, found) })
      : event('pull_request', { ...fields, number: found.number, pull_request: pull(repo, found) });
  return {
    pushed: ({ branch, before, commit }) =>
      event('push', { ref: `refs/heads/${branch}`, before, after: commit }),
    opened: (facts) => about(facts.thread, { action: 'opened' }),
    closed: (facts) => about(facts.thread, { action: 'closed' }),
    synchronised: (facts) => about(facts.thread, { action: 'synchronize', before: facts.before }),
    labelled: (facts) => about(facts.thread, { action: 'labeled', label: { name: facts.label } }),
    commented: (facts) =>
      event('issue_comment', {
        action: 'created',
        issue: issue(repo, facts.thread),
        comment: comment(facts.comment),
      }),
    commentedOnLine: (facts) =>
      event('pull_request_review_comment', {
        action: 'created',
        pull_request: pull(repo, facts.thread),
        comment: lineComment(facts.review, facts.comment),
      }),
    reviewed: (facts) =>
      event('pull_request_review', {
        action: 'submitted',
        pull_request: pull(repo, facts.thread),
        review: { ...review(facts.review), state: review(facts.review).state.toLowerCase() },
      }),
    checked: ({ check }) =>
      check.log === undefined
        ? event('status', { ...status(check), sha: check.commit })
        : event('check_run', {
            action: check.state === 'pending' ? 'created' : 'completed',
            check_run: checkRun(check),
          }),
  };
}

/** A form, as a webhook sends whose content type nobody has changed. */
function request({ name, payload }, { secret, isJson = false }) {
  const json = JSON.stringify(payload);
  const body = isJson ? json : new URLSearchParams({ payload: json }).toString();
  const headers = {
    'content-type': isJson ? 'application/json' : 'application/x-www-form-urlencoded',
    'x-github-event': name,
    'x-github-delivery': randomUUID(),
    'x-hub-signature-256': `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`,
  };
  return { headers, body };
}

/** At the paths of GitHub Enterprise Server. A job's `log` is the address to which it redirects. */
export function startGitHub({ front = undefined } = {}) {
  const unauthorised = { message: 'Bad credentials', status: '401' };
  return startFake({
    kind: 'github',
    apiPath: '/api/v3',
    subgroups: [],
    unauthorised,
    notFound,
    front,
    routes,
    graphql,
    payloads,
    request,
  });
}
