import { z } from 'zod';
import { Id, Timestamp } from '../common/shapes';
import { isRecord } from '../common/json';
import { PageQuery } from '../common/page';
import { line, shorten, storable } from '../common/text';

export const AuditEntry = z
  .object({
    id: Id,
    at: Timestamp,
    actor: z.string(),
    channel: z.string(),
    tokenName: z.string().nullable(),
    action: z.string(),
    request: z.string().nullable().describe('Its method and path, where it came through the API'),
    subjectId: Id.nullable(),
    subjectName: z.string().nullable(),
    details: z
      .record(z.string(), z.string().nullable())
      .describe('The fields that were sent. A value is kept only where it can be no secret'),
    isConfirmed: z.boolean().describe('False while it is under way, or if Runtree failed halfway through'),
  })
  .meta({ id: 'AuditEntry' });
export type AuditEntry = z.infer<typeof AuditEntry>;

export const AuditQuery = PageQuery.extend({
  actor: line(100).optional(),
  subjectId: Id.optional(),
  search: line(200)
    .optional()
    .describe("Text in the actor's name, the action or the subject's name, in any case"),
});
export type AuditQuery = z.infer<typeof AuditQuery>;

export const AuditActor = z.object({ name: z.string(), isRemoved: z.boolean() }).meta({ id: 'AuditActor' });
export type AuditActor = z.infer<typeof AuditActor>;

/** What somebody did, for the audit log. */
export interface AuditedAction {
  action: string;
  request?: string;
  /** Anything with an `id`, and a `title` or `name`. */
  subject?: unknown;
  details?: AuditEntry['details'];
}

const MAX_FIELDS = 50;
const MAX_TEXT_LENGTH = 200;
/** An entry is the only record of who consented to what, so these are kept whole. */
const PUBLIC_LISTS = [
  'secrets',
  'hosts',
  'images',
  'allowedSecrets',
  'allowedHosts',
  'allowedImages',
  'gitHosts',
  'projectIds',
];
const PUBLIC_FIELDS = [
  'choice',
  'questionId',
  'requireOtherApprover',
  'requireProof',
  'role',
  'email',
  'workspaceId',
  'expiresInDays',
  'allowInSandbox',
  'passFixtures',
  'issuer',
  'clientId',
  'groupsClaim',
  'group',
  'workspace',
  'organisationId',
];

export function subjectOf(thing: unknown): { subjectId?: string; subjectName?: string } {
  if (!isRecord(thing)) return {};
  const subjectName = textOf(thing.title ?? thing.name);
  // A message has no name, and is looked for under its run.
  return { subjectId: Id.safeParse(subjectName ? thing.id : (thing.runId ?? thing.id)).data, subjectName };
}

/** A body's fields, with the values of the few that are known to be harmless. */
export function detailsOf(body: unknown): AuditEntry['details'] {
  const fields = Object.entries(isRecord(body) ? body : {}).slice(0, MAX_FIELDS);
  return Object.fromEntries(
    fields.map(([name, value]) => [textOf(name), publicValueOf(name, value) ?? null]),
  ) as AuditEntry['details'];
}

function publicValueOf(name: string, value: unknown): string | undefined {
  if (PUBLIC_LISTS.includes(name) && Array.isArray(value)) return value.map(textOf).join(' ') || 'none';
  return PUBLIC_FIELDS.includes(name) ? textOf(value) : undefined;
}

export function describeDetails({ details }: AuditEntry): string {
  return Object.entries(details)
    .map(([field, value]) => (value === null ? field : `${field}: ${value}`))
    .join(', ');
}

function textOf(value: unknown): string | undefined {
  const isPlain = typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean';
  return isPlain ? storable(shorten(String(value), MAX_TEXT_LENGTH)) : undefined;
}
