import { OpenApiGeneratorV31, OpenAPIRegistry, type RouteConfig } from '@asteasolutions/zod-to-openapi';
import { z } from 'zod';
import { Id } from '../domain/common/shapes';
import { Problem } from '../domain/common/refusal';
import { VERSION } from '../server/settings';
import { routes } from './routes';
import { RunHeaders } from './routes/headers';
import { API_PREFIX, listRoutes, type Route } from './routes/spec';

const BYTES = { type: 'string', format: 'binary' } as const;

export function openApiDocument(): object {
  const registry = new OpenAPIRegistry();
  registry.registerComponent('securitySchemes', 'token', { type: 'http', scheme: 'bearer' });
  for (const route of listRoutes(routes)) registry.registerPath(describe(route));
  return new OpenApiGeneratorV31(registry.definitions).generateDocument({
    openapi: '3.1.0',
    info: { title: 'Runtree', version: VERSION },
    security: [{ token: [] }],
  });
}

function describe(route: Route): RouteConfig {
  const { method, path, role, query, body, upload, answer, creates, startsRun } = route;
  const parameters = [...path.matchAll(/:(\w+)/g)].map(
    ([, name = '']) => [name, name === 'name' ? z.string() : Id] as const,
  );
  const content =
    typeof answer === 'string'
      ? { [answer]: { schema: BYTES } }
      : answer && { 'application/json': { schema: answer } };
  return {
    method,
    path: API_PREFIX + path.replace(/:(\w+)/g, '{$1}'),
    summary: route.summary ?? route.action,
    description: route.forOwners ? 'Needs an owner of the organisation.' : `Needs the role ${role}.`,
    'x-role': route.forOwners ? 'owner' : role,
    request: {
      params: z.object(Object.fromEntries(parameters)),
      query,
      headers: startsRun ? RunHeaders : undefined,
      body: upload
        ? {
            content: { 'application/octet-stream': { schema: BYTES } },
            description: `At most ${upload.maxBytes} bytes`,
          }
        : body && { content: { 'application/json': { schema: body } } },
    },
    responses: {
      [answer ? (creates ? 201 : 200) : 204]: { description: 'Done', content },
      default: {
        description: 'Refused or failed',
        content: { 'application/problem+json': { schema: Problem } },
      },
    },
  };
}
