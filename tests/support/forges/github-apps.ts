// What a GitHub Enterprise Server adds for apps, after GitHub's docs on manifests and on authenticating, and its OpenAPI description.
import { createPublicKey, generateKeyPairSync, randomBytes, verify } from 'node:crypto';
import http from 'node:http';
import { buffer, json } from 'node:stream/consumers';
import express, { Router } from 'express';
import { startGitHub } from './github';

const LEVELS = [undefined, 'read', 'write'];
const allows = (granted, name, level) => LEVELS.indexOf(granted[name]) >= LEVELS.indexOf(level);

/** The permission without which an app cannot subscribe to an event. */
const EVENT_PERMISSIONS = {
  push: 'contents',
  pull_request: 'pull_requests',
  pull_request_review: 'pull_requests',
  pull_request_review_comment: 'pull_requests',
  issues: 'issues',
  issue_comment: 'issues',
  check_run: 'checks',
  status: 'statuses',
};

/** The permission that a path below a repository needs. The first that fits counts. */
const PATH_PERMISSIONS = [
  [/^\/pulls\/\d+\/merge/, 'contents'],
  [/^\/pulls/, 'pull_requests'],
  [/^\/issues/, 'issues'],
  [/^\/statuses|\/status$/, 'statuses'],
  [/\/check-runs$/, 'checks'],
  [/^\/actions/, 'actions'],
  [/^\/branches/, 'contents'],
  [/^\/hooks/, 'repository_hooks'],
  [/^/, 'metadata'],
];

const refuse = (response, status, message) =>
  response.status(status).json({ message, status: String(status) });
const newKey = () =>
  generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ type: 'pkcs1', format: 'pem' });

class FakeApp {
  forge;
  id;
  slug;
  owner;
  permissions;
  events;
  hook;
  setupUrl;
  key = newKey();
  installation;

  constructor(forge, manifest, owner) {
    const { name: slug, default_permissions, default_events: events = [], hook_attributes: hook } = manifest;
    Object.assign(this, { forge, id: forge.nextId(), slug, owner, events, setupUrl: manifest.setup_url });
    this.permissions = { metadata: 'read', ...default_permissions };
    this.hook = hook && { url: hook.url, secret: randomBytes(20).toString('hex'), isJson: true, events };
    forge.apps.push(this);
  }

  /** On the given repositories, or on all. Each installation has a new id, and takes the app's permissions of that time. */
  install(...repos) {
    const chosen = repos.map(({ state }) => state);
    this.installation = { id: this.forge.nextId(), chosen, permissions: { ...this.permissions } };
  }

  uninstall = () => (this.installation = undefined);
  suspend = (isSuspended = true) => Object.assign(this.installation, { isSuspended });
  replaceKey = () => (this.key = newKey());
  covers = (repo) =>
    this.installation?.chosen.length === 0 || Boolean(this.installation?.chosen.includes(repo));

  shown() {
    const { id, slug, owner, permissions, events, forge } = this;
    const html_url = `${forge.url}/github-apps/${slug}`;
    return { id, slug, name: slug, owner: { login: owner }, html_url, permissions, events };
  }

  shownInstallation() {
    const { id, chosen, permissions, isSuspended } = this.installation;
    return {
      ...{ id, app_id: this.id, account: { login: this.owner }, permissions },
      html_url: `${this.forge.url}/settings/installations/${id}`,
      repository_selection: chosen.length > 0 ? 'selected' : 'all',
      suspended_at: isSuspended ? new Date().toISOString() : null,
    };
  }
}

function flawOf({ url, hook_attributes: hook, default_events: events = [], default_permissions = {} }) {
  if (!url || (hook && !hook.url)) return `"url" wasn't supplied`;
  if (events.length > 0 && !hook) return 'Hook url cannot be blank';
  const unfit = events.find((event) => !default_permissions[EVENT_PERMISSIONS[event]]);
  return unfit && `Default events are not supported by permissions: ${unfit}`;
}

/** What a person sees. */
function pages(forge, codes) {
  const page = (response, action, href) =>
    response.send(`<title>GitHub</title><a href="${href}">${action}</a>`);
  const named = (slug) => forge.apps.find((app) => app.slug === slug);
  return Router()
    .post(
      '{/organizations/:owner}/settings/apps/new',
      express.urlencoded(),
      ({ body, params, query }, response) => {
        const manifest = JSON.parse(body.manifest);
        const flaw =
          manifest.name.length > 34 ? 'Name cannot be longer than 34 characters' : flawOf(manifest);
        if (flaw) return response.status(422).send(`Invalid GitHub App configuration: ${flaw}`);
        const code = randomBytes(20).toString('hex');
        codes.set(code, new FakeApp(forge, manifest, params.owner ?? 'ann'));
        page(
          response,
          'Create GitHub App',
          `${manifest.redirect_url}?${new URLSearchParams({ code, state: query.state })}`,
        );
      },
    )
    .get('/github-apps/:slug/installations/new', (_, response) => page(response, 'Install', 'confirmed'))
    .get('/github-apps/:slug/installations/confirmed', ({ params }, response) => {
      const app = named(params.slug);
      app.install();
      response.redirect(`${app.setupUrl}?installation_id=${app.installation.id}&setup_action=install`);
    });
}

/** The routes that take a JWT. */
function appRoutes(forge, codes) {
  function signedIn(request, response, next) {
    const [header = '', payload = '', signature = ''] = (request.headers.authorization ?? '')
      .replace(/^Bearer /i, '')
      .split('.');
    if (!signature) return refuse(response, 401, 'A JSON web token could not be decoded');
    const [{ alg }, { iss, iat, exp }] = [header, payload].map((part) =>
      JSON.parse(Buffer.from(part, 'base64url')),
    );
    const app = forge.apps.find(({ id }) => id === Number(iss));
    if (!app) return refuse(response, 404, 'Integration not found');
    const signed = Buffer.from(`${header}.${payload}`);
    if (
      alg !== 'RS256' ||
      !verify('sha256', signed, createPublicKey(app.key), Buffer.from(signature, 'base64url'))
    ) {
      return refuse(response, 401, 'A JSON web token could not be decoded');
    }
    const now = forge.now() / 1000;
    if (iat > now) {
      return refuse(
        response,
        401,
        "'Issued at' claim ('iat') must be an Integer representing the time that the assertion was issued",
      );
    }
    if (exp > now + 600) {
      return refuse(response, 401, "'Expiration time' claim ('exp') is too far in the future");
    }
    if (exp <= now) {
      return refuse(
        response,
        401,
        "'Expiration time' claim ('exp') must be a numeric value representing the future time at which the assertion expires",
      );
    }
    request.githubApp = app;
    next();
  }

  function issueToken({ githubApp: app, params, body = {} }, response) {
    const { installation } = app;
    if (installation?.id !== Number(params.id)) return refuse(response, 404, 'Not Found');
    if (installation.isSuspended) return refuse(response, 403, 'This installation has been suspended');
    const covered = [...forge.repos.values()].filter(app.covers);
    const repos =
      body.repositories?.map((name) => covered.find(({ path }) => path.split('/')[1] === name)) ?? covered;
    if (repos.includes(undefined)) {
      return refuse(
        response,
        422,
        'There is at least one repository that does not exist or is not accessible to the parent installation.',
      );
    }
    const { permissions = installation.permissions } = body;
    if (
      !Object.entries(permissions).every(([name, level]) => allows(installation.permissions, name, level))
    ) {
      return refuse(response, 422, 'The permissions requested are not granted to this installation.');
    }
    const token = `ghs_${randomBytes(18).toString('hex')}`;
    const expiresAt = forge.now() + forge.tokenLifetimeMs;
    forge.tokens.push({ token, app, installation, repos, permissions: { ...permissions }, expiresAt });
    response.status(201).json({ token, expires_at: new Date(expiresAt).toISOString(), permissions });
  }

  return Router()
    .post('/app-manifests/:code/conversions', ({ params }, response) => {
      const app = codes.get(params.code);
      if (!codes.delete(params.code)) return refuse(response, 404, 'Not Found');
      response.status(201).json({ ...app.shown(), pem: app.key, webhook_secret: app.hook?.secret ?? null });
    })
    .get('/app', signedIn, ({ githubApp: app }, response) => response.json(app.shown()))
    .get('/app/installations', signedIn, ({ githubApp: app }, response) =>
      response.json(app.installation ? [app.shownInstallation()] : []),
    )
    .patch(
      '/app/hook/config',
      signedIn,
      ({ githubApp: { hook }, body: { url, secret, content_type } }, response) => {
        if (!hook) return refuse(response, 404, 'Not Found');
        Object.assign(hook, { url, secret, isJson: content_type === 'json' });
        response.json({ url, content_type, secret: '********' });
      },
    )
    .get(
      '/repos/:owner/:name/installation',
      signedIn,
      ({ githubApp: app, params: { owner, name } }, response) => {
        const repo = forge.repos.get(`${owner}/${name}`);
        return repo && app.covers(repo)
          ? response.json(app.shownInstallation())
          : refuse(response, 404, 'Not Found');
      },
    )
    .post('/app/installations/:id/access_tokens', signedIn, issueToken);
}

/** The bot that a token acts as. Undefined once it has expired, or its installation is gone or suspended. */
function botOf(forge, given) {
  const { app, installation, repos, permissions, expiresAt } =
    forge.tokens.find(({ token }) => token === given) ?? {};
  if (!app || app.installation !== installation || installation.isSuspended) return undefined;
  if (expiresAt <= forge.now()) return void forge.expiredUses++;
  const covers = (repo) => repos.includes(repo) && app.covers(repo);
  return { id: app.id, name: `${app.slug}[bot]`, permissions, covers };
}

function tokenCheck(forge) {
  return (request, response, next) => {
    const bot = botOf(forge, request.headers.authorization?.replace(/^Bearer /, ''));
    if (!bot) return next();
    const below = /^\/v3\/repos\/[^/]+\/[^/]+(.*)/.exec(request.path)?.[1];
    const needed = below !== undefined && PATH_PERMISSIONS.find(([path]) => path.test(below))[1];
    const level = request.method === 'GET' ? 'read' : 'write';
    if (request.path === '/v3/user' || (needed && !allows(bot.permissions, needed, level))) {
      return refuse(response, 403, 'Resource not accessible by integration');
    }
    request.user = bot;
    next();
  };
}

/** Git and LFS, for apps' tokens. */
function gitRoutes(forge) {
  const objects = new Map();
  const router = Router({ mergeParams: true });
  return router
    .use(async (request, response, next) => {
      const { params, headers, url, method } = request;
      const repo = (request.repo = forge.repos.get(`${params.owner}/${params.name}`));
      request.batch = url.endsWith('/batch') && (await json(request));
      const writes = /git-receive-pack/.test(url) || method === 'PUT' || request.batch.operation === 'upload';
      if (repo && !repo.isPrivate && !writes) return next();

      const [user, token] = atob(headers.authorization?.split(' ')[1] ?? '').split(':');
      const bot = user === 'x-access-token' && botOf(forge, token);
      const say = (status, text) => response.status(status).type('text/plain').send(text);
      if (!bot) {
        response.set('www-authenticate', 'Basic realm="GitHub"');
        return say(401, 'Invalid username or token.');
      }
      if (!bot.covers(repo)) return say(404, 'Repository not found.');
      const mayUse = allows(bot.permissions, 'contents', writes ? 'write' : 'read');
      return mayUse ? next() : say(403, 'Write access to repository not granted.');
    })
    .post('/info/lfs/objects/batch', ({ repo, batch: { operation, objects: wanted } }, response) => {
      const actionsOn = (oid) => ({ [operation]: { href: `${repo.webUrl}.git/info/lfs/objects/${oid}` } });
      response.json({ objects: wanted.map(({ oid, size }) => ({ oid, size, actions: actionsOn(oid) })) });
    })
    .put('/info/lfs/objects/:oid', async (request, response) => {
      objects.set(request.params.oid, await buffer(request));
      response.end();
    })
    .get('/info/lfs/objects/:oid', ({ params }, response) => response.send(objects.get(params.oid)))
    .use((request, response) => {
      const { repo, url, method, headers } = request;
      const passed = http.request(forge.gitUrl + repo.path + url, { method, headers }, (answer) =>
        answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
      );
      request.pipe(passed.on('error', () => response.destroy()));
    });
}

function front(forge) {
  const codes = new Map();
  Object.assign(forge, {
    ...{ apps: [], tokens: [], tokenLifetimeMs: 3_600_000, expiredUses: 0 },
    ...{ isDown: false, clockOffsetMs: 0, tellsTime: true },
    now: () => Date.now() + forge.clockOffsetMs,
    newApp: (manifest) => new FakeApp(forge, manifest, 'acme'),
    appHooksOf: (repo) =>
      forge.apps
        .filter((app) => app.hook && app.covers(repo) && !app.installation.isSuspended)
        .map(({ hook }) => hook),
  });
  return Router()
    .use((_, response, next) => {
      response.sendDate = false;
      if (forge.tellsTime) response.set('date', new Date(forge.now()).toUTCString());
      return forge.isDown ? refuse(response, 503, 'Service Unavailable') : next();
    })
    .use(pages(forge, codes))
    .use('/api/v3', appRoutes(forge, codes))
    .use('/api', tokenCheck(forge))
    .use('/:owner/:name.git', gitRoutes(forge));
}

export const startGitHubWithApps = () => startGitHub({ front });

/** The address at which an app's token reaches a repository. */
export const appUrlOf = (repo) => `${repo.state.webUrl}.git`;

/** Does what a browser would, up to the address to which GitHub sends it back. */
export async function postManifest(api, input) {
  const { action, manifest } = await api.post('/github-apps/manifests', input);
  const page = await (
    await fetch(action, { method: 'POST', body: new URLSearchParams({ manifest }) })
  ).text();
  const [, href] = /href="(.*?)"/.exec(page) ?? [];
  if (!href) throw new Error(page);
  return Object.fromEntries(new URL(href).searchParams);
}

/** Makes an app from Runtree's manifest. Gives it as Runtree has it, and as GitHub does. */
export async function makeApp(api, forge, input = {}) {
  const app = await api.post(
    '/github-apps/conversions',
    await postManifest(api, { url: forge.url, ...input }),
  );
  return { ...app, onGitHub: forge.apps.find(({ id }) => id === app.appId) };
}
