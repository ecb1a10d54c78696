import { STATUS_CODES } from 'node:http';
import type { ErrorRequestHandler } from 'express';
import { isOutOfSpace } from '../domain/sandbox/disk';
import { type Problem, Refusal, type RefusalKind } from '../domain/common/refusal';
import { TooManyAttempts } from '../domain/people/session';
import { checkServers, isOutOfConnections } from '../operations/health/check';
import type { Services } from '../operations/services';

const STATUS: Record<RefusalKind, number> = {
  invalid: 400,
  unauthenticated: 401,
  forbidden: 403,
  not_found: 404,
  conflict: 409,
  too_large: 413,
  too_many: 429,
};

/** Answers every error as an RFC 9457 problem. */
export function problemHandler(services: Services): ErrorRequestHandler {
  return async (error: unknown, request, response, next) => {
    const refusal = error instanceof Refusal ? error : refusalOfExpress(error as Error);
    if (!refusal) {
      services.log.error({ err: error, method: request.method, path: request.path }, 'A request failed');
    }
    // A stream that failed halfway has cut its connection.
    if (response.destroyed) return;
    if (response.headersSent) return next(error);

    const answer = refusal
      ? {
          ...problem(STATUS[refusal.kind], refusal.message),
          errors: refusal.errors,
          nextSteps: refusal.nextSteps,
        }
      : await serverProblem(services, error);

    if (answer.status === 401) response.set('WWW-Authenticate', 'Bearer');
    if (error instanceof TooManyAttempts) response.set('Retry-After', String(error.retryAfterSeconds));
    response.status(answer.status).type('application/problem+json').json(answer);
  };
}

/** Such as for a path that cannot be decoded. */
function refusalOfExpress({ status = 500, message }: Error & { status?: number }): Refusal | undefined {
  return status < 500 ? new Refusal('invalid', message) : undefined;
}

async function serverProblem(services: Services, error: unknown): Promise<Problem> {
  if (isOutOfSpace(error)) {
    return problem(503, 'The disk of Postgres or of RUNTREE_HOME is full. Free some space.');
  }
  if (isOutOfConnections(error)) {
    return problem(503, 'Postgres has no connection left. Raise its max_connections.');
  }
  const down = (await checkServers(services)).checks.find(
    ({ name, status }) => name === 'postgres' && status !== 'ok',
  );
  return down
    ? problem(503, `Postgres ${down.detail}`)
    : problem(500, "Runtree failed unexpectedly. The API's log has the cause.");
}

function problem(status: number, detail: string): Problem {
  return { type: 'about:blank', title: STATUS_CODES[status] ?? 'Error', status, detail };
}
