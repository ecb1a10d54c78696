import type { Request, Response } from 'express';
import { z } from 'zod';
import { Refusal, validate } from '../domain/common/refusal';
import { Channel } from '../domain/run/run';
import type { Caller } from '../domain/people/session';
import { line } from '../domain/common/text';
import type { Requester } from '../operations/runs/accept';
import { authenticate } from '../operations/people/authenticate';
import type { Visitor } from '../operations/people/entrance';
import type { Services } from '../operations/services';
import { credentialsOf, visitorOf } from './session';

export type ApiRequester = Requester & Caller & Visitor;

const RECHECK_MS = 1000;

export const RunHeaders = z.object({
  'idempotency-key': line(255)
    .optional()
    .describe('A repeat with the same key answers with the run that the first started'),
  'runtree-channel': Channel.default('api').describe("Recorded in the run's triggerContext"),
});

export async function requesterOf(services: Services, request: Request): Promise<ApiRequester> {
  const caller = await authenticate(services, credentialsOf(services, request));
  const idempotencyKey = validate(RunHeaders, request.headers)['idempotency-key'];
  return { ...caller, ...visitorOf(services, request), idempotencyKey };
}

/** A stream outlasts the check that let it begin, so it is cut once its reader would no longer be let in. */
export function cutWhenShutOut(services: Services, { workspaceId }: Caller, response: Response): void {
  const isWelcome = (): Promise<boolean> =>
    requesterOf(services, response.req).then(
      (now) => now.workspaceId === workspaceId,
      (error: unknown) => !(error instanceof Refusal),
    );
  const timer = setInterval(() => {
    void isWelcome().then((stays) => (stays && !response.closed) || stop());
  }, RECHECK_MS);
  const stop = (): void => {
    clearInterval(timer);
    response.destroy();
  };
  response.once('close', () => clearInterval(timer));
}
