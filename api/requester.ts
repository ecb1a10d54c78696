import type { Request } from 'express';
import { z } from 'zod';
import { validate } from '../domain/refusal';
import { Channel } from '../domain/run';
import { line } from '../domain/text';
import type { Requester } from '../operations/accept-run';
import { authenticate } from '../operations/authenticate';
import type { Services } from '../operations/services';
import { authenticateBrowser } from '../operations/sign-in';
import { passOf } from './session';

export const RunHeaders = z.object({
  'idempotency-key': line(255)
    .optional()
    .describe('A repeat with the same key answers with the run that the first started'),
  'runtree-channel': Channel.default('api').describe("Recorded in the run's triggerContext"),
});

export async function requesterOf(services: Services, request: Request): Promise<Requester> {
  const token = /^Bearer +(\S+)$/i.exec(request.get('Authorization') ?? '')?.[1];
  const pass = token ? undefined : passOf(services, request);
  const actor = await (pass ? authenticateBrowser(services, pass) : authenticate(services, token));
  const headers = validate(RunHeaders, request.headers);
  return { ...actor, channel: headers['runtree-channel'], idempotencyKey: headers['idempotency-key'] };
}
