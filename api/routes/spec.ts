import type { z } from 'zod';
import type { Role } from '../../domain/common/shapes';

export const API_PREFIX = '/api/v1';

/** The answer of a route that serves a file of any media type, in ranges too. */
export const ANY_FILE = '*/*' as const;

type Method = 'GET' | 'POST' | 'PATCH' | 'DELETE';

/** Routes by method and path. A path may hold the parameters `:id`, and then `:itemId` or `:name`. */
export type RouteTable = Record<`${Method} /${string}`, RouteSpec>;

export interface RouteSpec {
  /** What the audit log records and a refusal names. Stored entries hold these words, so keep them. */
  action: string;
  /** For the OpenAPI document, where there is more to say than the action. */
  summary?: string;
  /** The least that may call it. Default: a viewer may read, and a member may change. */
  role?: Role;
  /** Its `:id` is an organisation. Only an owner may call it, whatever their role, and the organisation's log records it. */
  forOwners?: boolean;
  /** Its `:name` comes last, and may hold slashes and any character. */
  nameIsPath?: boolean;
  query?: z.ZodObject;
  /** A JSON body. */
  body?: z.ZodType;
  /** A body of plain bytes, instead. */
  upload?: { maxBytes: number };
  /** A schema, or the media type of an answer that is not JSON. Without it the answer is 204. */
  answer?: z.ZodType | string;
  creates?: boolean;
  startsRun?: boolean;
  /** Its operation writes the audit entry, since that belongs in no log of the caller's workspace. */
  auditsItself?: boolean;
  /** For a POST that only reads: it is not audited, and open pages are not told to read again. */
  changesNothing?: boolean;
}

/** Answers 201 with what was created. */
export function creates<Schema extends z.ZodType>(answer: Schema): { answer: Schema; creates: true } {
  return { answer, creates: true };
}

/** A route's query, body or answer, as its schema gives it. */
export type Parsed<Spec, Part extends keyof RouteSpec> =
  Spec extends Record<Part, z.ZodType<infer Value>> ? Value : undefined;

/** A route's spec, with its defaults filled in. */
export interface Route extends RouteSpec {
  signature: string;
  method: Lowercase<Method>;
  path: string;
  role: Role;
  changes: boolean;
}

export function listRoutes(table: RouteTable): Route[] {
  return Object.entries(table).map(([signature, spec]) => {
    const { method, path } = splitSignature(signature);
    const changes = method !== 'get' && !spec.changesNothing;
    const role = spec.role ?? (changes && !spec.forOwners ? 'member' : 'viewer');
    return { ...spec, signature, method, path, changes, role };
  });
}

export function splitSignature(signature: string): Pick<Route, 'method' | 'path'> {
  const [method, path] = signature.split(' ') as [Method, string];
  return { method: method.toLowerCase() as Route['method'], path };
}
