// From the text of a YAML file to its value, or to what is wrong and where.
import { type Document, isAlias, isMap, isNode, isScalar, isSeq, type Range, visit } from 'yaml';
import { z } from 'zod';
import { isRecord } from '../common/json';
import type { FieldError } from '../common/refusal';
import { formatBytes, MB, messageOf, storable } from '../common/text';
import { plainMessage } from '../common/wording';
import { atKey, type Finding, suggest } from '../workflow/findings';
import { parseYaml } from './parse';

const MAX_ALIASES = 1000;
const MAX_EXPANDED_BYTES = 2 * MB;
const MAX_DEPTH = 64;

export interface YamlFile {
  value?: unknown;
  /** Why it has no value. */
  error?: FieldError;
  locate: (finding: Finding) => FieldError;
}

/** `keepText` marks the settings that are text, even where YAML would see `true` or `1.10`. */
export function readYamlFile(source: string, keepText: (document: Document) => void): YamlFile {
  const { document, text, mistake, placeOf } = parseYaml(source);

  const at = (offset: number, field: string, message: string): FieldError => ({
    field,
    ...placeOf(offset),
    message,
  });
  const locate = (finding: Finding): FieldError =>
    at(offsetOf(document, text, finding), finding.path.join('.') || 'source', finding.message);
  const refused = (offset: number, message: string): YamlFile => ({
    error: at(offset, 'source', message),
    locate,
  });

  if (mistake) return refused(mistake.offset, mistake.message);
  const dangling = findDanglingAlias(document);
  if (dangling !== undefined) {
    return refused(dangling, 'has an alias without an anchor. If it is a glob, put it in quotes.');
  }
  try {
    return { value: expand(document, keepText), locate };
  } catch (error) {
    return refused(0, messageOf(error));
  }
}

/** The value as the schema gives it, or else where it does not fit. */
export function fitTo<Value>(schema: z.ZodType<Value>, value: unknown): { data?: Value; misfits: Finding[] } {
  const { data, error } = schema.safeParse(value, { error: describeIssue });
  return { data, misfits: error?.issues.flatMap((issue) => findingsOf(issue, [])) ?? [] };
}

export function inOrderOfLines(errors: FieldError[]): FieldError[] {
  return errors.toSorted((a, b) => (a.line ?? 0) - (b.line ?? 0));
}

/** For editors. */
export function jsonSchemaOf(schema: z.ZodType, title: string): object {
  return {
    ...z.toJSONSchema(schema, { io: 'input', target: 'draft-7' }),
    title,
    patternProperties: { '^x-': { description: 'Ignored: a place for anchors' } },
  };
}

function findDanglingAlias(document: Document): number | undefined {
  const anchors = new Set<string | undefined>();
  let offset: number | undefined;
  visit(document, {
    Node(_, node) {
      if (!isAlias(node)) anchors.add(node.anchor);
      else if (!anchors.has(node.source)) offset ??= node.range?.[0];
    },
  });
  return offset;
}

function expand(document: Document, keepText: (document: Document) => void): unknown {
  let aliases = 0;
  visit(document, {
    Alias() {
      if (++aliases > MAX_ALIASES) throw new Error(`has more than ${MAX_ALIASES} aliases.`);
    },
  });
  keepText(document);

  let value: unknown;
  try {
    value = document.toJS({ maxAliasCount: MAX_ALIASES });
  } catch (cause) {
    throw new Error(`has aliases that cannot be expanded: ${messageOf(cause)}.`, { cause });
  }
  checkExpansion(value);
  // `x-` keys are a place to define anchors.
  return isRecord(value)
    ? Object.fromEntries(Object.entries(value).filter(([key]) => !key.startsWith('x-')))
    : value;
}

/** Aliases share their value, so a small file can stand for a huge or endless one. */
function checkExpansion(root: unknown): void {
  let room = MAX_EXPANDED_BYTES;
  const walk = (value: unknown, depth: number): void => {
    room -= typeof value === 'string' ? value.length : 8;
    if (room < 0) {
      throw new Error(`is larger than ${formatBytes(MAX_EXPANDED_BYTES)} once its aliases are expanded.`);
    }
    if (depth > MAX_DEPTH) {
      throw new Error(`is nested more than ${MAX_DEPTH} deep, or has an alias inside its own anchor.`);
    }
    if (typeof value === 'string' && storable(value) !== value) {
      throw new Error('holds NUL or half of a surrogate pair.');
    }
    if (typeof value === 'object' && value !== null) {
      for (const part of Object.entries(value).flat()) walk(part, depth + 1);
    }
  };
  walk(root, 0);
}

function describeIssue(issue: z.core.$ZodRawIssue): string {
  if (issue.code === 'unrecognized_keys') {
    const known = Object.keys((issue.inst as z.ZodObject).shape);
    return issue.keys.map((key) => `is not a known key. ${suggest(key, known)}`).join('\n');
  }
  const isEmpty = issue.code === 'invalid_type' && issue.input === null && issue.expected !== 'object';
  return isEmpty ? 'is empty. Give it a value, or remove it.' : plainMessage(issue);
}

function findingsOf(issue: z.core.$ZodIssue, prefix: Finding['path']): Finding[] {
  const path = [...prefix, ...issue.path.map(String)];
  if (issue.code === 'unrecognized_keys') {
    const messages = issue.message.split('\n');
    return issue.keys.map((key, index) => atKey([...path, key], messages[index] ?? ''));
  }
  if (issue.code === 'invalid_key') {
    return [atKey(path, issue.issues[0]?.message ?? issue.message)];
  }
  // The alternative that failed further in is the one that was meant.
  const meant =
    issue.code === 'invalid_union' &&
    issue.errors.find((issues) => issues.some((inner) => inner.path.length > 0));
  return meant ? meant.flatMap((inner) => findingsOf(inner, path)) : [{ path, message: issue.message }];
}

/** The place of the path, or of as much of it as the file has. */
function offsetOf(document: Document, text: string, { path, inKey, opening }: Finding): number {
  const startOf = (node: unknown): number | undefined => (isNode(node) ? node.range?.[0] : undefined);
  let current: unknown = document.contents;
  let keyOffset = startOf(current) ?? 0;

  for (const step of path) {
    const collection = isAlias(current) ? current.resolve(document) : current;
    const pair = isMap(collection)
      ? collection.items.find(({ key }) => isScalar(key) && key.value === step)
      : undefined;
    const next = isSeq(collection) ? collection.items[Number(step)] : pair?.value;
    if (!pair && !next) return (isScalar(collection) ? startOf(collection) : undefined) ?? keyOffset;
    keyOffset = startOf(pair?.key ?? next) ?? keyOffset;
    current = next;
  }
  if (inKey) return keyOffset;
  return isScalar(current) && current.range
    ? offsetInText(text, current.range, opening)
    : (startOf(current) ?? keyOffset);
}

/** The `${{` at fault, or else where the text begins. A block's text begins below its `|` or `>`. */
function offsetInText(text: string, [start, end]: Range, opening?: number): number {
  const header = /^[|>].*\s+(?=\S)/.exec(text.slice(start, end))?.[0].length ?? 0;
  const openings = opening === undefined ? [] : [...text.slice(start + header, end).matchAll(/\$\{\{/g)];
  return start + header + (openings[opening ?? 0]?.index ?? 0);
}
