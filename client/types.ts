// What a call takes and gives, worked out from the API's own tables of routes.
import type { z } from 'zod';
import type { routes } from '../api/routes';
import type { sessionRoutes } from '../api/routes/session';
import type { Parsed } from '../api/routes/spec';

type Routes = typeof routes & typeof sessionRoutes;

/** A route's method and path, such as `GET /runs/:id`. */
export type Signature = keyof Routes;
export type SessionSignature = keyof typeof sessionRoutes;
/** The routes that answer with JSON, or with nothing. */
export type JsonSignature = { [S in Signature]: Routes[S] extends { answer: string } ? never : S }[Signature];

export type AnswerOf<S extends Signature> = Parsed<Routes[S], 'answer'>;

export type BodyOf<S extends Signature> = Routes[S] extends { body: infer Body extends z.ZodType }
  ? Accepted<Body>
  : never;

export type QueryOf<S extends Signature> = Routes[S] extends { query: z.ZodObject<infer Fields> }
  ? OptionalIfUndefined<{ [Name in keyof Fields]: QueryValue<Name, Accepted<Fields[Name]>> }>
  : never;

/** The path's parameters, and then the query of a GET, the JSON body, or an upload's bytes and query. */
export type Arguments<S extends Signature> = [...PathArguments<S>, ...InputArguments<S>];

type PathArguments<S> = S extends `${string}:id${infer Rest}`
  ? [id: string, ...PathArguments<Rest>]
  : S extends `${string}:name${string}`
    ? [name: string]
    : S extends `${string}:itemId${string}`
      ? [itemId: string]
      : [];

type InputArguments<S extends Signature> = Routes[S] extends { upload: object }
  ? [bytes: Blob | Uint8Array, query: QueryOf<S>]
  : Routes[S] extends { body: object }
    ? OptionalIfEmpty<[body: BodyOf<S>]>
    : Routes[S] extends { query: object }
      ? OptionalIfEmpty<[query: QueryOf<S>]>
      : [];

type OptionalIfUndefined<Fields> = Partial<Fields> & {
  [Name in keyof Fields as undefined extends Fields[Name] ? never : Name]: Fields[Name];
};

type OptionalIfEmpty<Input extends [unknown]> = object extends Input[0] ? Partial<Input> : Input;

/** A schema that coerces does not say what it accepts, so what it gives stands in. */
type Accepted<Schema> =
  unknown extends z.input<Schema>
    ? z.output<Schema> | (Schema extends z.ZodDefault ? undefined : never)
    : z.input<Schema>;

/** A cursor is passed on as it came, and the values of a list are joined with commas. */
type QueryValue<Name, Value> = Name extends 'cursor'
  ? string | undefined
  : Value extends (infer Item extends string)[]
    ? Item | `${Item},${string}`
    : Value;
