import { hash, timingSafeEqual } from 'node:crypto';
import { type Request, Router } from 'express';
import ipaddr from 'ipaddr.js';
import { collectDefaultMetrics, Histogram, Registry } from 'prom-client';
import { unauthenticated } from '../domain/common/refusal';
import { isLoopback } from '../domain/project/repo-url';
import { installMetrics } from '../operations/health/metrics';
import type { Services } from '../operations/services';
import type { Settings } from '../server/settings';

const PROXY_HEADERS = ['forwarded', 'via', 'x-forwarded-for', 'x-forwarded-host', 'x-real-ip'];

/** Times every request that comes after it, and serves `/metrics`. */
export function metricsRouter(services: Services): Router {
  const registry = new Registry();
  collectDefaultMetrics({ register: registry });
  const requests = new Histogram({
    name: 'runtree_http_request_seconds',
    help: 'Requests to this API, but for event streams',
    labelNames: ['method', 'route', 'status'],
    registers: [registry],
  });
  const readInstall = installMetrics(services);

  return Router()
    .use((request, response, next) => {
      const stop = requests.startTimer();
      response.once('finish', () => {
        if (response.get('Content-Type')?.startsWith('text/event-stream')) return;
        // The route's pattern, since the ids in a path would make a label for each request.
        const { path } = (request.route ?? {}) as { path?: unknown };
        stop({
          method: request.method,
          route: typeof path === 'string' ? path : '',
          status: response.statusCode,
        });
      });
      next();
    })
    .get('/metrics', async (request, response) => {
      checkMayReadMetrics(services.settings, request);
      response.type(registry.contentType).send(`${await readInstall()}\n${await registry.metrics()}`);
    });
}

export function checkMayReadMetrics({ metricsToken, publicUrl }: Settings, request: Request): void {
  if (metricsToken) return checkToken(metricsToken, request.headers.authorization);
  // A proxy on this machine may add no header, and every request through it would then look local.
  if (!isLoopback(new URL(publicUrl).hostname) || !isFromThisMachine(request)) {
    throw unauthenticated(
      'This install serves metrics only with a token. Set RUNTREE_METRICS_TOKEN, and send it as `Authorization: Bearer <token>`.',
    );
  }
}

function isFromThisMachine({ socket: { remoteAddress }, headers }: Request): boolean {
  return (
    remoteAddress !== undefined &&
    ipaddr.process(remoteAddress).range() === 'loopback' &&
    isLoopback(headers.host?.replace(/:\d+$/, '') ?? '') &&
    !PROXY_HEADERS.some((name) => name in headers)
  );
}

function checkToken(token: string, authorization = ''): void {
  const digest = (text: string): Buffer => hash('sha256', text, 'buffer');
  if (!timingSafeEqual(digest(authorization.replace(/^Bearer +/i, '')), digest(token))) {
    throw unauthenticated('Send RUNTREE_METRICS_TOKEN as `Authorization: Bearer <token>`.');
  }
}
