import express, { type Express } from 'express';
import { Refusal } from '../domain/common/refusal';
import { batchJsonSchema } from '../domain/batch/file';
import { workflowJsonSchema } from '../domain/workflow/file';
import { checkServers } from '../operations/health/check';
import type { Services } from '../operations/services';
import { chatHookRouter, hookRouter } from './hooks';
import { metricsRouter } from './metrics';
import { openApiDocument } from './openapi';
import { problemHandler } from './problems';
import { routes } from './routes';
import { API_PREFIX, listRoutes } from './routes/spec';
import { serve } from './serve';
import { sessionRouter } from './session';
import { securityHeaders, webRouter } from './web';

export function createApp(services: Services): Express {
  const app = express().disable('etag').set('trust proxy', services.settings.trustedProxies);
  let document: object | undefined;

  app.use(securityHeaders(), metricsRouter(services));
  app.get('/healthz', (_request, response) => void response.json({ status: 'ok' }));
  app.get('/readyz', async (_request, response) => {
    const health = await checkServers(services);
    response.status(health.checks.every(({ status }) => status === 'ok') ? 200 : 503).json(health);
  });
  app.get('/openapi.json', (_request, response) => void response.json((document ??= openApiDocument())));
  app.get('/batch.schema.json', (_request, response) => void response.json(batchJsonSchema()));
  app.get('/workflow.schema.json', (_request, response) => void response.json(workflowJsonSchema()));

  for (const route of listRoutes(routes)) {
    const path = route.nameIsPath ? route.path.replace(':name', '*name') : route.path;
    app[route.method](API_PREFIX + path, serve(services, route));
  }
  app.use(chatHookRouter(services), hookRouter(services), sessionRouter(services), webRouter());

  app.use(({ method, path }) => {
    throw new Refusal('not_found', `There is no route ${method} ${path}. /openapi.json lists them.`);
  });
  app.use(problemHandler(services));
  return app;
}
