import type { Request } from 'express';
import type { z } from 'zod';
import type { Services } from '../../operations/services';
import type { ApiRequester } from '../requester';
import type { Parsed } from '../routes/spec';
import type { StreamedAnswer } from '../answer';

/** A request that has been authorised and validated. */
export interface Call<Query = unknown, Body = unknown> {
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

type AbsentParameter<Signature, Name = 'id' | 'name'> = Name extends string
  ? Signature extends `${string}:${Name}${string}`
    ? never
    : Name
  : never;

/** Where a route has no answer, what its handler returns only names the subject in the audit log. */
type Result<Spec> = Spec extends { answer: z.ZodType }
  ? Parsed<Spec, 'answer'>
  : Spec extends { answer: string }
    ? StreamedAnswer | Buffer
    : unknown;

/** One handler for each route of a table, which takes and returns what the route declares. */
export type Handlers<Table> = {
  [Signature in keyof Table]: (
    call: Omit<
      Call<Parsed<Table[Signature], 'query'>, Parsed<Table[Signature], 'body'>>,
      AbsentParameter<Signature>
    >,
  ) => Result<Table[Signature]> | Promise<Result<Table[Signature]>>;
};
