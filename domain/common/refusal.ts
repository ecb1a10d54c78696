import { z } from 'zod';
import { NextStep } from './next-step';
import { plainMessage } from './wording';

export const FieldError = z.object({
  field: z.string(),
  message: z.string(),
  line: z.int().optional(),
  column: z.int().optional(),
});
export type FieldError = z.infer<typeof FieldError>;

/** RFC 9457, with the fields at fault and what to do next. */
export const Problem = z
  .object({
    type: z.string(),
    title: z.string(),
    status: z.int(),
    detail: z.string(),
    errors: z.array(FieldError).optional(),
    nextSteps: z.array(NextStep).optional(),
  })
  .meta({ id: 'Problem' });
export type Problem = z.infer<typeof Problem>;

export type RefusalKind =
  'invalid' | 'unauthenticated' | 'forbidden' | 'not_found' | 'conflict' | 'too_large' | 'too_many';

/** A request that Runtree will not carry out. The message is for the person who made it. */
export class Refusal extends Error {
  nextSteps?: NextStep[];

  constructor(
    readonly kind: RefusalKind,
    message: string,
    readonly errors?: FieldError[],
  ) {
    super(message);
  }

  withSteps(...steps: NextStep[]): this {
    if (steps.length > 0) this.nextSteps = steps;
    return this;
  }
}

const MAX_REPORTED_FIELDS = 20;

export function refuseFields(kind: RefusalKind, all: FieldError[]): Refusal {
  const errors = all.slice(0, MAX_REPORTED_FIELDS);
  const describe = ({ field, message, line, column }: FieldError): string =>
    line ? `line ${line}, column ${column ?? 1}: ${field} ${message}` : `${field}: ${message}`;
  return new Refusal(kind, errors.map(describe).join('; '), errors);
}

export function invalid(field: string, message: string): Refusal {
  return refuseFields('invalid', [{ field, message }]);
}

export function forbidden(field: string, message: string): Refusal {
  return refuseFields('forbidden', [{ field, message }]);
}

export function notFound(thing: string, id: string): Refusal {
  return new Refusal('not_found', `There is no ${thing} ${id} in this workspace.`);
}

export function unauthenticated(message: string): Refusal {
  return new Refusal('unauthenticated', message);
}

export function conflict(message: string): Refusal {
  return new Refusal('conflict', message);
}

/** Parses input from outside, or refuses it by naming each field at fault. */
export function validate<Value>(schema: z.ZodType<Value>, input: unknown, whole = 'body'): Value {
  const result = schema.safeParse(input, { error: plainMessage });
  if (result.success) return result.data;

  const issues = result.error.issues.flatMap(innermost);
  const errors = issues.flatMap((issue) =>
    issue.code === 'unrecognized_keys'
      ? issue.keys.map((key) => ({ field: [...issue.path, key].join('.'), message: 'is not a known field' }))
      : { field: issue.path.join('.') || whole, message: issue.message },
  );
  const tooLarge = issues.some((issue) => issue.code === 'custom' && issue.params?.tooLarge === true);
  throw refuseFields(tooLarge ? 'too_large' : 'invalid', errors);
}

/** Unwraps zod's issues to the specific ones: a record key's own rule, or the one union option that nearly fits. */
function innermost(issue: z.core.$ZodIssue): z.core.$ZodIssue[] {
  const options = issue.code === 'invalid_union' ? issue.errors : [];
  const near = options.filter((errors) => errors.every(({ path }) => path.length > 0));
  const meant = issue.code === 'invalid_key' ? issue.issues : near.length === 1 ? near[0] : undefined;
  return meant?.flatMap((inner) => innermost({ ...inner, path: [...issue.path, ...inner.path] })) ?? [issue];
}
