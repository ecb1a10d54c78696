// Plain words in place of zod's own. Each message is worded to follow the name of its field.
import type { z } from 'zod';
import { counted } from './text';

const TYPES: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a map of keys and values',
  record: 'a map of keys and values',
};

const FORMATS: Record<string, string> = {
  email: 'an email address',
  url: 'a URL',
  date: 'a date, such as 2030-01-31',
  datetime: 'a time, such as 2030-01-31T07:00:00Z',
};

/** For zod's `error` option. A schema's own message outranks it. */
export function plainMessage(issue: z.core.$ZodRawIssue): string {
  switch (issue.code) {
    case 'invalid_type':
      return issue.input === undefined ? 'is required' : `must be ${TYPES[issue.expected] ?? issue.expected}`;
    case 'too_small':
      return issue.minimum === 1 && issue.origin in UNITS
        ? 'must not be empty'
        : bound(issue.inclusive ? 'at least' : 'more than', issue.minimum, issue.origin);
    case 'too_big':
      return bound(issue.inclusive ? 'at most' : 'less than', issue.maximum, issue.origin);
    case 'invalid_value':
      return oneOf(issue.values);
    case 'invalid_union':
      return Array.isArray(issue.options) ? oneOf(issue.options) : 'is not valid';
    case 'invalid_format':
      return issue.format in FORMATS ? `must be ${FORMATS[issue.format] ?? ''}` : 'is not in the right form';
    default:
      return 'is not valid';
  }
}

const UNITS: Record<string, string> = { string: 'character', array: 'item' };

function bound(relation: string, limit: number | bigint, origin: string): string {
  const unit = UNITS[origin];
  return unit ? `must have ${relation} ${counted(Number(limit), unit)}` : `must be ${relation} ${limit}`;
}

function oneOf(values: unknown[]): string {
  return `must be ${values.length > 1 ? 'one of: ' : ''}${values.map(String).join(', ')}`;
}

/** A schema's own words for a value of another type, which leave its other faults as they are worded. */
export function ifMistyped(message: string): { error: z.core.$ZodErrorMap } {
  return { error: ({ code }) => (code === 'invalid_type' ? message : undefined) };
}
