// What every route does around its handler: authorise, validate, audit and answer.
import type { Request, RequestHandler } from 'express';
import { z } from 'zod';
import { invalid, validate } from '../domain/common/refusal';
import { type AuditedAction, detailsOf } from '../domain/people/audit';
import { requireRole } from '../domain/people/people';
import { MAX_JSON_BODY_BYTES } from '../domain/sandbox/limits';
import { inLogOf, requireOwner } from '../operations/organisations/access';
import { announceToOrganisation } from '../operations/organisations/organisations';
import { audited } from '../operations/people/audit';
import { announceChange } from '../operations/runs/follow-changes';
import type { Services } from '../operations/services';
import { sendAnswer } from './answer';
import { handlers } from './handlers';
import type { Call } from './handlers/handler';
import { idInPath, readJson, streamBytes } from './input';
import { closeWhenAccessEnds, requesterOf } from './requester';
import type { Route } from './routes/spec';

const JSON_BODY = { limit: MAX_JSON_BODY_BYTES, strict: false };
const NoQuery = z.strictObject({});
const Name = z.string().regex(/^[\w.-]*$/, 'is not a valid name');

export function serve(services: Services, route: Route): RequestHandler {
  const { signature, action, role, changes } = route;
  const handler = handlers[signature as keyof typeof handlers] as (call: Call) => Promise<unknown>;
  const actionInSentence = action.replace(/^./, (first) => first.toLowerCase());

  return async (request, response) => {
    // The body is read only once its sender is known.
    const actor = await requesterOf(services, request);
    requireRole(actor, role, actionInSentence);
    if (route.forOwners) await requireOwner(services, actor, idInPath(request));
    if (route.answer === 'text/event-stream') closeWhenAccessEnds(services, actor, role, response);

    const call = { services, actor, ...(await readInput(route, request)) };
    const act = (): Promise<unknown> => handler(call);
    const author = route.forOwners ? await inLogOf(services, actor, call.id) : actor;
    const result = await (changes && !route.auditsItself
      ? audited(services, author, describeAction(route, call), act)
      : act());
    await sendAnswer(route, response, result);
    if (changes) await announceChange(services, actor);
    if (changes && route.forOwners) await announceToOrganisation(services, call.id);
  };
}

async function readInput(route: Route, request: Request): Promise<Omit<Call, 'services' | 'actor'>> {
  if (request.is('multipart')) {
    throw invalid('body', 'must be sent as it is, not as a form; with curl, use --data-binary');
  }
  const { name = '' } = request.params;
  const json = route.upload ? undefined : await readJson(request, JSON_BODY);
  return {
    id: request.params.id === undefined ? '' : idInPath(request),
    itemId: request.params.itemId === undefined ? '' : idInPath(request, 'itemId'),
    name: Array.isArray(name) ? name.join('/') : validate(Name, name, 'name'),
    query: validate(route.query ?? NoQuery, request.query, 'query'),
    body: route.body && validate(route.body, json === undefined ? {} : json),
    bytes: streamBytes(request, route.upload?.maxBytes ?? 0),
    request,
  };
}

function describeAction(
  { action, body, forOwners }: Route,
  { id, itemId, name, request }: Call,
): AuditedAction {
  return {
    action,
    request: `${request.method} ${request.path}`,
    subject: { id: forOwners ? itemId : id, name: name || undefined },
    // In a body that may be anything, such as a signal's, even the names are somebody's data.
    details: !body || body instanceof z.ZodUnknown ? {} : detailsOf(request.body),
  };
}
