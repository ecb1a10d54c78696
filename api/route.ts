import type { Request, Response } from 'express';
import { z } from 'zod';
import { type Deed, detailsOf } from '../domain/people/audit';
import { Id, type Role } from '../domain/common/shapes';
import { Refusal, validate } from '../domain/common/refusal';
import { Run } from '../domain/run/run';
import { audited } from '../operations/people/audit';
import type { Services } from '../operations/services';
import type { ApiRequester } from './requester';
import { sendStream, type StreamedAnswer } from './stream';

export interface RouteSpec<Query = unknown, Body = unknown, Result = unknown> {
  summary: string;
  /** The least that may call it. Default: a viewer may read, and a member may change. */
  role?: Role;
  query?: z.ZodObject & z.ZodType<Query>;
  /** A JSON body. */
  body?: z.ZodType<Body>;
  /** A body of plain bytes, instead. */
  upload?: { maxBytes: number };
  /** A schema, or the media type of an answer that is not JSON. Without it the answer is 204. */
  answer?: z.ZodType<Result> | string;
  creates?: boolean;
  startsRun?: boolean;
  /** For a POST that only reads: it is not audited, and open pages are not told to read again. */
  changesNothing?: boolean;
}

export interface Call<Query, Body> {
  services: Services;
  actor: ApiRequester;
  /** The path's parameters, where it has them. */
  id: string;
  name: string;
  query: Query;
  body: Body;
  bytes: Buffer;
  request: Request;
}

export interface Route {
  method: 'get' | 'post' | 'patch' | 'delete';
  path: string;
  spec: RouteSpec;
  /** The first clause of its summary, for the audit log and for refusals. */
  action: string;
  /** The least that may call it. */
  role: Role;
  changes: boolean;
  handle: (services: Services, actor: ApiRequester, request: Request, response: Response) => Promise<void>;
}

export const STARTS_RUN = { answer: Run, creates: true, startsRun: true };

const NoQuery = z.strictObject({});

/** Declares a route once, for both Express and the OpenAPI document. */
export function route<Query = unknown, Body = unknown, Result = unknown>(
  signature: `${Uppercase<Route['method']>} /${string}`,
  spec: RouteSpec<Query, Body, Result>,
  handler: (call: Call<Query, Body>) => NoInfer<Result> | Promise<NoInfer<Result>>,
): Route {
  const [method, path] = signature.split(' ') as [string, string];
  const action = spec.summary.replace(/[,;:.].*/, '');
  const changes = method !== 'GET' && !spec.changesNothing;
  return {
    method: method.toLowerCase() as Route['method'],
    path,
    spec,
    action,
    role: spec.role ?? (changes ? 'member' : 'viewer'),
    changes,
    async handle(services, actor, request, response) {
      const body: unknown = request.body;
      const call = {
        services,
        actor,
        ...pathParameters(request),
        query: validate<unknown>(spec.query ?? NoQuery, request.query, 'query') as Query,
        body: (spec.body && validate(spec.body, body === undefined ? {} : body)) as Body,
        bytes: Buffer.isBuffer(body) ? body : Buffer.alloc(0),
        request,
      };
      const act = async (): Promise<Result> => handler(call);
      const result = await (changes
        ? audited(services, actor, { action, ...factsOf(spec, call) }, act)
        : act());

      if (!spec.answer) response.status(204).end();
      else if (typeof spec.answer !== 'string') response.status(spec.creates ? 201 : 200).json(result);
      else if (Buffer.isBuffer(result)) response.type(spec.answer).send(result);
      else
        await sendStream(
          response.setHeader('Content-Type', contentType(spec.answer)),
          result as StreamedAnswer,
        );
    },
  };
}

/** An event stream is UTF-8 by definition, and takes no charset. */
function contentType(mediaType: string): string {
  return /^text\/(?!event-stream)/.test(mediaType) ? `${mediaType}; charset=utf-8` : mediaType;
}

function factsOf(spec: RouteSpec, { id, name, request }: Call<unknown, unknown>): Omit<Deed, 'action'> {
  return {
    request: `${request.method} ${request.path}`,
    subject: { id, name: name || undefined },
    // In a body that may be anything, such as a signal's, even the names are somebody's data.
    details: !spec.body || spec.body instanceof z.ZodUnknown ? {} : detailsOf(request.body),
  };
}

function pathParameters({ params: { id, name = '' } }: Request): { id: string; name: string } {
  if (id !== undefined && !Id.safeParse(id).success) {
    throw new Refusal('not_found', 'The path does not hold a whole id.');
  }
  return {
    id: String(id).toLowerCase(),
    name: validate(z.string().regex(/^[\w.-]*$/, 'is not a valid name'), name, 'name'),
  };
}
