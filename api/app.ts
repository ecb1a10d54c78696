import { promisify } from 'node:util';
import express, { type Express, type RequestHandler } from 'express';
import { MAX_JSON_BODY_BYTES } from '../domain/sandbox/limits';
import { requireRole } from '../domain/people/people';
import { invalid, Refusal } from '../domain/common/refusal';
import { workflowJsonSchema } from '../domain/workflow/file';
import { checkServers } from '../operations/health/check';
import { announceChange } from '../operations/runs/follow-changes';
import type { Services } from '../operations/services';
import { chatHookRouter } from './chat-hooks';
import { hookRouter } from './hooks';
import { metricsRouter } from './metrics';
import { openApiDocument } from './openapi';
import { problemHandler } from './problems';
import { cutWhenShutOut, requesterOf } from './requester';
import type { Route } from './route';
import { API_PREFIX, routes } from './routes';
import { sessionRouter } from './session';
import { securityHeaders, webRouter } from './web';

export function createApp(services: Services): Express {
  const app = express().disable('etag').set('trust proxy', services.settings.trustedProxies);
  const document = openApiDocument();

  app.use(securityHeaders(), metricsRouter(services));
  app.get('/healthz', (_request, response) => void response.json({ status: 'ok' }));
  app.get('/readyz', async (_request, response) => {
    const health = await checkServers(services);
    response.status(health.checks.every(({ status }) => status === 'ok') ? 200 : 503).json(health);
  });
  app.get('/openapi.json', (_request, response) => void response.json(document));
  app.get('/workflow.schema.json', (_request, response) => void response.json(workflowJsonSchema()));

  for (const route of routes) app[route.method](API_PREFIX + route.path, serve(services, route));
  app.use(chatHookRouter(services), hookRouter(services), sessionRouter(services), webRouter());

  app.use(({ method, path }) => {
    throw new Refusal('not_found', `There is no route ${method} ${path}. /openapi.json lists them.`);
  });
  app.use(problemHandler(services));
  return app;
}

function serve(services: Services, { spec, action, role, changes, handle }: Route): RequestHandler {
  // Whatever the Content-Type, since `curl -d` sends one for forms.
  const type = (): boolean => true;
  const parse: RequestHandler = spec.upload
    ? express.raw({ type, limit: spec.upload.maxBytes })
    : express.json({ type, limit: MAX_JSON_BODY_BYTES, strict: false });

  return async (request, response) => {
    // Nobody's body is read before they are known.
    const actor = await requesterOf(services, request);
    requireRole(
      actor,
      role,
      action.replace(/^./, (first) => first.toLowerCase()),
    );
    if (spec.answer === 'text/event-stream') cutWhenShutOut(services, actor, response);
    if (request.is('multipart')) {
      throw invalid('body', 'must be sent as it is, not as a form; with curl, use --data-binary');
    }
    await promisify(parse)(request, response);
    await handle(services, actor, request, response);
    if (changes) await announceChange(services, actor);
  };
}
