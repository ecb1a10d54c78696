import type { Request, Response } from 'express';
import { Refusal, validate } from '../domain/common/refusal';
import type { Role } from '../domain/common/shapes';
import { mayAct } from '../domain/people/people';
import type { Caller, Visitor } from '../domain/people/session';
import type { Requester } from '../operations/runs/accept';
import { authenticate } from '../operations/people/authenticate';
import type { Services } from '../operations/services';
import { RunHeaders } from './routes/headers';
import { credentialsOf, visitorOf } from './session';

export type ApiRequester = Requester & Caller & Visitor;

const RECHECK_MS = 1000;

export async function requesterOf(services: Services, request: Request): Promise<ApiRequester> {
  const caller = await authenticate(services, credentialsOf(services, request));
  const idempotencyKey = validate(RunHeaders, request.headers)['idempotency-key'];
  return { ...caller, ...visitorOf(services, request), idempotencyKey };
}

/** A stream stays open long after its request was authorised, so access is checked again every second. */
export function closeWhenAccessEnds(
  services: Services,
  { workspaceId }: Caller,
  needs: Role,
  response: Response,
): void {
  const hasAccess = (): Promise<boolean> =>
    requesterOf(services, response.req).then(
      (now) => now.workspaceId === workspaceId && mayAct(now.role, needs),
      (error: unknown) => !(error instanceof Refusal),
    );
  const timer = setInterval(() => {
    void hasAccess().then((stays) => (stays && !response.closed) || stop());
  }, RECHECK_MS);
  const stop = (): void => {
    clearInterval(timer);
    response.destroy();
  };
  response.once('close', () => clearInterval(timer));
}
