// What every route does around its handler: authorise, validate, audit and answer.
import { promisify } from 'node:util';
import express, { type Request, type RequestHandler } from 'express';
import { z } from 'zod';
import { invalid, Refusal, validate } from '../domain/common/refusal';
import { Id } from '../domain/common/shapes';
import { type AuditedAction, detailsOf } from '../domain/people/audit';
import { requireRole } from '../domain/people/people';
import { MAX_JSON_BODY_BYTES } from '../domain/sandbox/limits';
import { audited } from '../operations/people/audit';
import { announceChange } from '../operations/runs/follow-changes';
import type { Services } from '../operations/services';
import { sendAnswer } from './answer';
import { handlers } from './handlers';
import type { Call } from './handlers/handler';
import { closeWhenAccessEnds, requesterOf } from './requester';
import type { Route } from './routes/spec';

const NoQuery = z.strictObject({});

export function serve(services: Services, route: Route): RequestHandler {
  const { signature, action, role, upload, changes } = route;
  const handler = handlers[signature as keyof typeof handlers] as (call: Call) => Promise<unknown>;
  const actionInSentence = action.replace(/^./, (first) => first.toLowerCase());
  // Whatever the Content-Type, since `curl -d` sends one for forms.
  const type = (): boolean => true;
  const parse: RequestHandler = upload
    ? express.raw({ type, limit: upload.maxBytes })
    : express.json({ type, limit: MAX_JSON_BODY_BYTES, strict: false });

  return async (request, response) => {
    // The body is read only once its sender is known.
    const actor = await requesterOf(services, request);
    requireRole(actor, role, actionInSentence);
    if (route.answer === 'text/event-stream') closeWhenAccessEnds(services, actor, response);
    if (request.is('multipart')) {
      throw invalid('body', 'must be sent as it is, not as a form; with curl, use --data-binary');
    }
    await promisify(parse)(request, response);

    const call = { services, actor, request, ...validateInput(route, request) };
    const act = (): Promise<unknown> => handler(call);
    const result = await (changes ? audited(services, actor, describeAction(route, call), act) : act());
    await sendAnswer(route, response, result);
    if (changes) await announceChange(services, actor);
  };
}

function validateInput(route: Route, request: Request): Omit<Call, 'services' | 'actor' | 'request'> {
  const { id, name = '' } = request.params;
  if (id !== undefined && !Id.safeParse(id).success) {
    throw new Refusal('not_found', 'The path does not hold a whole id.');
  }
  const body: unknown = request.body;
  return {
    id: String(id).toLowerCase(),
    name: validate(z.string().regex(/^[\w.-]*$/, 'is not a valid name'), name, 'name'),
    query: validate(route.query ?? NoQuery, request.query, 'query'),
    body: route.body && validate(route.body, body === undefined ? {} : body),
    bytes: Buffer.isBuffer(body) ? body : Buffer.alloc(0),
  };
}

function describeAction({ action, body }: Route, { id, name, request }: Call): AuditedAction {
  return {
    action,
    request: `${request.method} ${request.path}`,
    subject: { id, name: name || undefined },
    // In a body that may be anything, such as a signal's, even the names are somebody's data.
    details: !body || body instanceof z.ZodUnknown ? {} : detailsOf(request.body),
  };
}
