import type { Request } from 'express';
import type { Services } from '../../operations/services';
import type { Result } from '../answer';
import type { ApiRequester } from '../requester';
import type { Parsed } from '../routes/spec';

/** A request that has been authorised and validated. */
export interface Call<Query = unknown, Body = unknown> {
  services: Services;
  actor: ApiRequester;
  /** The path's parameters, where it has them. */
  id: string;
  itemId: string;
  name: string;
  query: Query;
  body: Body;
  bytes: AsyncIterable<Buffer>;
  request: Request;
}

type AbsentParameter<Signature, Name = 'id' | 'itemId' | 'name'> = Name extends string
  ? Signature extends `${string}:${Name}${string}`
    ? never
    : Name
  : never;

/** One handler for each route of a table, which takes and returns what the route declares. */
export type Handlers<Table> = {
  [Signature in keyof Table]: (
    call: Omit<
      Call<Parsed<Table[Signature], 'query'>, Parsed<Table[Signature], 'body'>>,
      AbsentParameter<Signature>
    >,
  ) => Result<Table[Signature]> | Promise<Result<Table[Signature]>>;
};
