// Paths, fields and statuses follow GitLab's reference for its REST API and its webhook events.
import { randomUUID } from 'node:crypto';
import { Router } from 'express';
import { Webhook } from 'standardwebhooks';
import { hasLabels, paged, startFake } from './fake';
import { allows, mergePull, obstacleTo } from './merging';

const ACCESS_LEVELS = { read: 20, write: 30, admin: 40 };
const STATUSES = { failure: 'failed', error: 'failed', cancelled: 'canceled' };

const user = ({ id, name }) => ({ id, username: name, name });
const project = ({ id, path, webUrl, rules }) => ({
  ...{ id, path_with_namespace: path, web_url: webUrl, default_branch: 'main' },
  only_allow_merge_if_pipeline_succeeds: Boolean(rules.pipeline),
  allow_merge_on_skipped_pipeline: false,
  merge_trains_enabled: Boolean(rules.hasQueue),
  merge_method: allows({ rules }, 'merge') ? 'merge' : 'ff',
  squash_option: rules.methods?.join() === 'squash' ? 'always' : 'default_off',
  only_allow_merge_if_all_status_checks_passed: Boolean(rules.statusChecks),
});

function issuable(repo, { kind, id, number, title, body, state, author, labels }) {
  return {
    ...{
      id,
      iid: number,
      project_id: repo.id,
      title,
      description: body || null,
      author: user(author),
      labels,
    },
    state: state === 'open' ? 'opened' : state,
    web_url: `${repo.webUrl}/-/${kind === 'issue' ? 'issues' : 'merge_requests'}/${number}`,
  };
}

function mergeRequest(repo, found) {
  return {
    ...issuable(repo, found),
    draft: found.title.startsWith('Draft:'),
    source_branch: found.branch,
    target_branch: found.base,
    source_project_id: found.fork ? found.author.id : repo.id,
    target_project_id: repo.id,
    sha: repo.headOf(found),
    merge_commit_sha: found.method === 'merge' ? found.mergeCommit : null,
    squash_commit_sha: found.method === 'squash' ? found.mergeCommit : null,
  };
}

function mergeStatus(repo, found) {
  if (found.state !== 'open') return 'not_open';
  const mayFastForward = () => repo.git.git('rev-list', `${repo.headOf(found)}..${found.base}`) === '';
  if (project(repo).merge_method === 'ff' && !mayFastForward()) return 'need_rebase';
  const statuses = { conflict: 'conflict', checks: 'ci_must_pass', approvals: 'not_approved' };
  return statuses[obstacleTo(repo, found)] ?? 'mergeable';
}

/** Only a maintainer may merge into a protected branch. */
function merge({ repo, found, user: sender, body: { sha, squash } }, response) {
  const refuse = (status, message) => response.status(status).json({ message });
  const { merge_method, squash_option } = project(repo);
  const mayMerge = repo.rules.protection ? repo.roles.get(sender.name) === 'admin' : repo.mayWrite(sender);
  if (!mayMerge) return refuse(401, '401 Unauthorized');
  if (mergeStatus(repo, found) !== 'mergeable') return refuse(405, '405 Method Not Allowed');
  if (sha && sha !== repo.headOf(found)) return refuse(409, 'SHA does not match HEAD of source branch');
  if (squash_option === 'always' && !squash) return refuse(422, 'Branch cannot be merged');
  // Its closing pattern is matched against the raw text, code included.
  mergePull(repo, found, squash ? 'squash' : merge_method, found.body ?? '');
  response.json(mergeRequest(repo, found));
}

function note({ id, author, body, at, editedAt = at, system = false, internal = false, ...place }) {
  const { path, line, startLine, side, head, base } = place;
  const on = (number) => ({ old_line: null, new_line: null, [`${side}_line`]: number });
  const onDiff = path && {
    type: 'DiffNote',
    resolved: false,
    position: {
      ...{ base_sha: base, head_sha: head, old_path: path, new_path: path, ...on(line) },
      line_range: startLine < line ? { start: on(startLine), end: on(line) } : null,
    },
  };
  return {
    id,
    author: user(author),
    body,
    created_at: at,
    updated_at: editedAt,
    system,
    internal,
    resolvable: Boolean(path),
    ...onDiff,
  };
}

/** A review is nothing but notes, and the forge adds one of its own when a thread is opened. */
const EDIT_NOTES = {
  title: '<p>changed title from <code class="idiff">Old</code> to <code class="idiff">New</code></p>',
  body: 'changed the description',
};

function notesOf({ id, author, edits, comments, reviews }) {
  const ofReviews = reviews
    .filter(({ event }) => event !== 'PENDING')
    .flatMap((review) => [
      ...review.comments.map((comment) => ({ ...comment, author: review.author, at: review.at })),
      ...(review.body ? [review] : []),
    ]);
  const all = [
    { id, author, at: new Date(0), body: 'assigned to nobody', system: true },
    ...edits.map((edit) => ({ ...edit, body: EDIT_NOTES[edit.field], system: true })),
    ...comments,
    ...ofReviews,
  ];
  return all.sort((a, b) => a.id - b.id).map(note);
}

function status({ id, commit, name, state, url, description, run, mayFail = false }) {
  return {
    ...{ id, sha: commit, name, status: STATUSES[state] ?? state, pipeline_id: run?.id ?? 1 },
    ...{ allow_failure: mayFail, target_url: url || null, description: description || null },
  };
}

function pipeline({ id, commit, state, event, pull, branch = 'fix' }) {
  const isOfBranch = !pull && ['push', 'external'].includes(event);
  const ref = isOfBranch ? branch : `refs/merge-requests/${pull ? `${pull.number}/merge` : '1/head'}`;
  return {
    id,
    sha: commit,
    ref,
    source: isOfBranch ? event : 'merge_request_event',
    status: STATUSES[state] ?? state,
  };
}

/** Of the quick actions, the one that would hurt most. */
function withQuickActions(found, text) {
  if (/^\/close$/m.test(text?.replaceAll('\r', '') ?? '')) found.state = 'closed';
  return found;
}

function projectRoutes(forge) {
  const router = Router();
  const threadsOf = (repo, kind) => (kind === 'issues' ? repo.issues : repo.pulls);
  const inState =
    (wanted = 'all') =>
    ({ state }) =>
      ['all', state].includes(wanted);

  const thread = Router({ mergeParams: true })
    .use((request, _, next) => {
      const { kind, iid } = request.params;
      request.found = threadsOf(request.repo, kind).find(({ number }) => number === Number(iid));
      next(request.found && ['issues', 'merge_requests'].includes(kind) ? undefined : 'router');
    })
    .get('/', ({ repo, found }, response) => {
      if (!found.branch) return response.json(issuable(repo, found));
      const head = repo.runs.findLast(({ pull, commit }) => pull === found || commit === repo.headOf(found));
      response.json({
        ...mergeRequest(repo, found),
        head_pipeline: head ? pipeline(head) : null,
        detailed_merge_status: mergeStatus(repo, found),
      });
    })
    .get('/links', ({ repo, found }, response) => {
      const linked = (type) => (each) => ({
        ...issuable(repo, each),
        link_type: repo.hasDependencies ? type : 'relates_to',
      });
      const blocked = repo.issues.filter(({ blockers }) => blockers.includes(found));
      response.json([...found.blockers.map(linked('is_blocked_by')), ...blocked.map(linked('blocks'))]);
    })
    .put('/merge', merge)
    .get('/status_checks', (request, response) =>
      paged(
        request,
        response,
        Object.entries(request.repo.rules.statusChecks ?? {}).map(([name, status]) => ({ name, status })),
      ),
    )
    .put('/', ({ repo, found, body: { title, description: body, state_event } }, response) => {
      Object.assign(found, state_event === 'close' ? { state: 'closed' } : { title, body });
      response.json((found.branch ? mergeRequest : issuable)(repo, withQuickActions(found, body)));
    })
    .get('/diffs', (request, response) =>
      paged(
        request,
        response,
        request.repo.changedPaths(request.found).map((path) => ({ old_path: path, new_path: path })),
      ),
    )
    .get('/resource_label_events', (request, response) => {
      const events = request.found.labellings.map(({ label, author, at }) => ({
        ...{ action: 'add', label: { name: label } },
        ...{ user: user(author), created_at: at.toISOString() },
      }));
      paged(request, response, events);
    })
    .get('/notes', (request, response) => {
      const notes = notesOf(request.found);
      paged(request, response, request.query.sort === 'asc' ? notes : notes.reverse());
    })
    .post('/notes', async ({ repo, found, user: author, body: { body } }, response) =>
      response.status(201).json(note(await repo.addComment(withQuickActions(found, body), author, { body }))),
    );

  return router
    .get('/', ({ repo }, response) => response.json(project(repo)))
    .get('/repository/branches/:name', ({ repo, params: { name } }, response, next) =>
      repo.hasBranch(name)
        ? response.json({ name, protected: name === 'main' && Boolean(repo.rules.protection) })
        : next('router'),
    )
    .get('/repository/files/:file', ({ repo, params, query }, response) =>
      response.json({
        encoding: 'base64',
        content: btoa(repo.git.git('show', `${query.ref}:${params.file}`)),
      }),
    )
    .get('/members/all', (request, response) => {
      const { roles } = request.repo;
      const members = forge.users.filter(
        ({ name }) => roles.has(name) && name.includes(request.query.query ?? ''),
      );
      paged(
        request,
        response,
        members.map((each) => ({ ...user(each), access_level: ACCESS_LEVELS[roles.get(each.name)] })),
      );
    })
    .get('/issues', (request, response) => {
      const { repo, query } = request;
      const mentions = ({ title, body }) =>
        `${title} ${body}`.toLowerCase().includes(query.search?.toLowerCase() ?? '');
      const found = repo.issues
        .filter(mentions)
        .filter(hasLabels(query))
        .map((each) => issuable(repo, each));
      paged(request, response, found.filter(inState(query.state)).reverse());
    })
    .get('/merge_requests', (request, response) => {
      const { repo, query } = request;
      const found = repo.pulls.filter(({ branch }) => branch === (query.source_branch ?? branch));
      paged(
        request,
        response,
        found
          .map((each) => mergeRequest(repo, each))
          .filter(inState(query.state))
          .reverse(),
      );
    })
    .post('/merge_requests', async ({ repo, user: author, body }, response) => {
      const { source_branch: branch, target_branch: base, title, description } = body;
      if (!repo.mayWrite(author)) return response.status(403).json({ message: '403 Forbidden' });
      const field = !repo.hasBranch(branch) ? 'source_branch' : !repo.hasBranch(base) && 'target_branch';
      if (field) return response.status(400).json({ message: { [field]: ['does not exist'] } });
      const open = repo.openPull(branch, base);
      if (open) {
        return response
          .status(409)
          .json({ message: [`The branch has the open merge request !${open.number}`] });
      }
      const made = await repo.add('pull_request', author, {
        branch,
        base,
        title,
        body: description,
        fork: false,
      });
      response.status(201).json(mergeRequest(repo, withQuickActions(made, description)));
    })
    .post('/statuses/:sha', async ({ repo, user: sender, params: { sha: commit }, body }, response) => {
      const { name, ref, description, target_url: url, pipeline_id } = body;
      const state = { success: 'success', failed: 'failure' }[body.state];
      if (!repo.mayWrite(sender)) return response.status(403).json({ message: '403 Forbidden' });
      if (!state) return response.status(400).json({ error: 'state does not have a valid value' });
      // It joins the latest pipeline of that commit and ref, or else gets one of its own.
      let run = repo.runs.findLast(
        (each) =>
          each.commit === commit && pipeline(each).ref === ref && each.id === (pipeline_id ?? each.id),
      );
      if (!run && pipeline_id) return response.status(404).json({ message: '404 Pipeline Not Found' });
      if (!run) repo.runs.push((run = { id: forge.nextId(), commit, event: 'external', branch: ref }));
      if (state === 'failure' || run.event === 'external') run.state = state;
      const check = await repo.addCheck(sender, { commit, name, state, description, url, run });
      response.status(201).json(status(check));
    })
    .get('/repository/commits/:sha/statuses', (request, response) =>
      paged(
        request,
        response,
        request.repo.checks.filter(({ commit }) => commit === request.params.sha).map(status),
      ),
    )
    .get('/repository/commits/:sha/merge_requests', (request, response) => {
      const { repo, params } = request;
      const found = repo.pulls.filter((pull) =>
        repo.git.git('rev-list', `${pull.base}..${repo.headOf(pull)}`).includes(params.sha),
      );
      paged(
        request,
        response,
        found.map((each) => mergeRequest(repo, each)),
      );
    })
    .get('/repository/commits/:sha', ({ repo, params: { sha } }, response) =>
      response.json({ id: sha, parent_ids: repo.git.git('rev-parse', `${sha}^@`).split('\n') }),
    )
    .get('/pipelines', (request, response) => {
      const found = request.repo.runs.filter(({ commit }) => commit === request.query.sha);
      paged(request, response, found.map(pipeline).reverse());
    })
    .get('/pipelines/:id', ({ repo, params }, response) => {
      const run = repo.runs.find(({ id }) => id === Number(params.id));
      response.json({ ...pipeline(run), yaml_errors: run.errors ?? null });
    })
    .get('/jobs/:id/trace', ({ repo, params }, response, next) => {
      const log = repo.checks.find(({ id }) => id === Number(params.id))?.log;
      return log ? response.redirect(302, log) : next('router');
    })
    .use('/:kind/:iid', thread);
}

const HOOK_SWITCHES = {
  push_events: 'Push Hook',
  issues_events: 'Issue Hook',
  merge_requests_events: 'Merge Request Hook',
  note_events: 'Note Hook',
  pipeline_events: 'Pipeline Hook',
};

function hookRoutes(forge) {
  const shown = ({ id, url }) => ({ id, url });
  // A switch that is left out stays, and a new address resets the token.
  const change = (hook, { url, token, ...switches }) => {
    const isOn = ([name, event]) => switches[name] ?? hook.events?.includes(event) ?? true;
    const events = Object.entries(HOOK_SWITCHES)
      .filter(isOn)
      .map(([, event]) => event);
    return Object.assign(hook, { events, url, secret: token ?? (url === hook.url ? hook.secret : '') });
  };
  return Router()
    .use(({ repo, user }, response, next) =>
      repo.mayAdminister(user) ? next() : response.status(403).json({ message: '403 Forbidden' }),
    )
    .param('id', (request, _, next, id) => {
      request.hook = request.repo.hooks.find((hook) => hook.id === Number(id));
      next(request.hook ? undefined : 'router');
    })
    .get('/', (request, response) => paged(request, response, request.repo.hooks.map(shown)))
    .post('/', ({ repo, body }, response) => {
      const hook = change({ id: forge.nextId(), events: [HOOK_SWITCHES.push_events] }, body);
      repo.hooks.push(hook);
      response.status(201).json(shown(hook));
    })
    .put('/:id', ({ hook, body }, response) => response.json(shown(change(hook, body))))
    .delete('/:id', ({ repo, hook }, response) => {
      repo.hooks.splice(repo.hooks.indexOf(hook), 1);
      response.status(204).end();
    });
}

function routes(forge) {
  return Router().use(
    '/projects/:path',
    (request, _, next) => {
      request.repo = forge.repos.get(request.params.path);
      next(request.repo?.isVisibleTo(request.user) ? undefined : 'router');
    },
    Router().use('/hooks', hookRoutes(forge)),
    projectRoutes(forge),
  );
}

function payloads(repo, sender) {
  const titled = (labels) => labels.map((title) => ({ title }));
  const event = (name, kind, fields) => ({
    name,
    payload: { object_kind: kind, project: project(repo), ...fields },
  });
  const attributesOf = ({ id, number, title, body }) => ({ id, iid: number, title, description: body });
  const about = (thread, attributes, changes = {}) => {
    const isIssue = thread.kind === 'issue';
    return event(isIssue ? 'Issue Hook' : 'Merge Request Hook', isIssue ? 'issue' : 'merge_request', {
      user: user(sender),
      object_attributes: {
        ...{ ...attributesOf(thread), updated_at: new Date().toISOString(), ...attributes },
        ...(!isIssue && { last_commit: { id: repo.headOf(thread) } }),
      },
      labels: titled(thread.labels),
      changes,
    });
  };
  const reviewers = (state) => [{ ...user(sender), state }];
  return {
    pushed: ({ branch, before, commit }) =>
      event('Push Hook', 'push', {
        ref: `refs/heads/${branch}`,
        before,
        after: commit,
        user_username: sender.name,
      }),
    opened: ({ thread }) => about(thread, { action: 'open' }),
    closed: ({ thread }) => about(thread, { action: 'close' }),
    synchronised: ({ thread, before }) => about(thread, { action: 'update', oldrev: before }),
    labelled: ({ thread }) => {
      const labels = { previous: titled(thread.labels.slice(0, -1)), current: titled(thread.labels) };
      return about(thread, { action: 'update' }, { labels });
    },
    commented: ({ thread, comment }) =>
      event('Note Hook', 'note', {
        user: user(sender),
        object_attributes: {
          id: comment.id,
          note: comment.body,
          created_at: comment.at,
          system: false,
          action: 'create',
        },
        [thread.kind === 'issue' ? 'issue' : 'merge_request']: attributesOf(thread),
      }),
    commentedOnLine: (facts) => payloads(repo, sender).commented(facts),
    reviewed: ({ thread, review }) => {
      const current = reviewers(review.event === 'REQUEST_CHANGES' ? 'requested_changes' : 'reviewed');
      return about(
        thread,
        { action: 'update' },
        { reviewers: { previous: reviewers('review_started'), current } },
      );
    },
    checked: ({ check }) =>
      event('Pipeline Hook', 'pipeline', {
        user: user(sender),
        object_attributes: { id: check.id, sha: check.commit, status: status(check).status },
        merge_request: check.pull ? attributesOf(check.pull) : null,
      }),
  };
}

function request({ name, payload }, { secret, isSigned = false }) {
  const [id, now, body] = [randomUUID(), new Date(), JSON.stringify(payload)];
  const proof = isSigned
    ? {
        'webhook-id': id,
        'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
        'webhook-signature': new Webhook(secret).sign(id, now, body),
      }
    : { 'x-gitlab-token': secret };
  return {
    headers: { 'content-type': 'application/json', 'x-gitlab-event': name, 'idempotency-key': id, ...proof },
    body,
  };
}

/** Its repositories are in a subgroup. A job's `log` is the address to which it redirects. */
export function startGitLab() {
  return startFake({
    ...{ kind: 'gitlab', apiPath: '/api/v4', subgroups: ['web'], numbersApart: true },
    ...{ unauthorised: { message: '401 Unauthorized' }, notFound: { message: '404 Not found' } },
    ...{ routes, payloads, request },
  });
}
