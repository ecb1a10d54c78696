// From what was handed over to the items of a batch: their keys, their order, and those that are skipped.
import { type Refusal, refuseFields } from '../common/refusal';
import { IssueLink, issueNumberIn, parseIssue } from '../forge/issue';
import { titleOf } from '../task/task';
import { type Finding, suggest } from '../workflow/findings';
import { blockedBy, findCycle, inOrderOfNeeds } from '../workflow/needs';
import { type Item, MAX_BATCH_ITEMS, type Skipped } from './batch';
import { type BatchInput, ISSUE_FORMS, type ItemInput } from './request';

const WORDS_IN_KEY = 4;
const MAX_DERIVED_KEY_LENGTH = 40;
const NAMED_IN_REFUSAL = 5;

/** What may become an item. */
export interface Entry extends Omit<Item, 'overrides'> {
  /** Where the request names it. */
  path: Finding['path'];
  own: Item['overrides'] & { profile?: string };
  /** Of its issue, if that is in the project's repository. */
  number?: number;
  /** Why it is no item. One that is done holds up none of those that need it. */
  skip?: { reason: string; isDone?: boolean };
}

export type Draft = Omit<Entry, 'key'> & { key?: string };

/** The items that a file or a request lists, and all that is wrong with them without asking anyone. */
export function readList(
  { items = [], label, taskId }: Pick<BatchInput, 'items' | 'label' | 'taskId'>,
  repository: string,
): { entries: Entry[]; findings: Finding[] } {
  if (items.length === 0 && !label && !taskId) {
    return {
      entries: [],
      findings: [{ path: ['items'], message: 'must list some work, unless a label or a task is named' }],
    };
  }
  const listed = withKeys(items.map((item, index) => draftOf(item, index, repository)));
  const keys = new Set(listed.map(({ key }) => key));
  const keysOfIssues = new Map(listed.map(({ number, key }) => [String(number), key]));
  const keyFor = (need: string): string =>
    keys.has(need) ? need : (keysOfIssues.get(need.replace(/^#/, '')) ?? need);
  const entries = listed.map((entry) => ({ ...entry, needs: entry.needs.map(keyFor) }));

  const findings = [
    ...entries.flatMap((entry, index) => faultsOf(entry, items[index] ?? {}, keys)),
    ...repeats(entries, 'key', ({ key }) => key),
    ...repeatedIssues(entries),
  ];
  return { entries, findings: findings.length > 0 ? findings : cycleIn(entries) };
}

function draftOf(
  { key, title, prompt = '', issue: typed, needs = [], ...own }: ItemInput,
  index: number,
  repository: string,
): Draft {
  const link = typeof typed === 'object' || typed === undefined ? typed : parseIssue(String(typed));
  const issue = IssueLink.safeParse(link).data ?? null;
  return {
    path: ['items', index],
    key: key?.toString(),
    title: title ?? (issue ? (issue.title ?? '') : titleOf(prompt)),
    prompt,
    issue,
    number: issue ? issueNumberIn(repository, issue) : undefined,
    needs:
      typeof needs === 'string' ? needs.split(',').map((need) => need.trim()) : [needs].flat().map(String),
    own,
  };
}

/** Makes up the keys that are missing. */
export function withKeys(drafts: Draft[]): Entry[] {
  const taken = new Set(drafts.map(({ key }) => key));
  return drafts.map((draft) => {
    if (draft.key !== undefined) return { ...draft, key: draft.key };
    const wanted = String(draft.number ?? slugOf(draft.title || draft.prompt));
    let key = wanted;
    for (let count = 2; taken.has(key); count++) key = `${wanted}-${count}`;
    taken.add(key);
    return { ...draft, key };
  });
}

function slugOf(text: string): string {
  const plain = titleOf(text).normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase();
  return (
    plain
      .match(/[a-z\d]+/g)
      ?.slice(0, WORDS_IN_KEY)
      .join('-')
      .slice(0, MAX_DERIVED_KEY_LENGTH) ?? 'item'
  );
}

function faultsOf({ path, prompt, issue, needs }: Entry, given: ItemInput, keys: Set<string>): Finding[] {
  if (given.issue !== undefined && !issue) {
    return [{ path: [...path, 'issue'], message: ISSUE_FORMS }];
  }
  const unknown = needs.flatMap((need, index): Finding[] =>
    keys.has(need)
      ? []
      : [
          {
            path: [...path, 'needs', index],
            message: `names the unknown key "${need}". ${suggest(need, [...keys])}`,
          },
        ],
  );
  return prompt || issue ? unknown : [{ path, message: 'needs a prompt or an issue' }, ...unknown];
}

/** The first of two items to land would close their issue. */
export function repeatedIssues(entries: Entry[]): Finding[] {
  return repeats(entries, 'issue', ({ number, issue }) => number ?? issue?.url);
}

function repeats(
  entries: Entry[],
  field: string,
  valueOf: (entry: Entry) => string | number | undefined,
): Finding[] {
  const seen = new Set<string | number>();
  return entries.flatMap((entry) => {
    const value = valueOf(entry);
    if (value === undefined) return [];
    if (seen.has(value)) {
      return { path: [...entry.path, field], message: `repeats the ${field} ${value} of an earlier item` };
    }
    seen.add(value);
    return [];
  });
}

function cycleIn(entries: Entry[]): Finding[] {
  const cycle = findCycle(entries)?.flatMap((key) => entries.find((entry) => entry.key === key) ?? []) ?? [];
  const [first] = cycle;
  if (!first) return [];
  const path = first.path[0] === 'items' ? [...first.path, 'needs'] : first.path;
  return [
    { path, message: `has a cycle: ${cycle.map(nameOf).join(' needs ')}. Remove one of these dependencies` },
  ];
}

export function refusalOf(findings: Finding[]): Refusal {
  return refuseFields(
    'invalid',
    findings.map(({ path, message }) => ({ field: path.join('.'), message })),
  );
}

export function refuseIfTooMany(entries: Entry[]): void {
  const open = entries.filter(({ skip }) => !skip);
  const past = open[MAX_BATCH_ITEMS];
  if (!past) return;
  const message = `gives the batch ${open.length} items, and the limit is ${MAX_BATCH_ITEMS}. Split it`;
  throw refusalOf([{ path: past.path, message }]);
}

/** Whatever needs an entry that is skipped, and not done, is skipped with it. */
export function selectEntries(entries: Entry[]): { chosen: Entry[]; skipped: Skipped[] } {
  const byKey = new Map(entries.map((entry) => [entry.key, entry]));
  const unmet = entries.map((entry) => ({
    ...entry,
    needs: entry.skip ? [] : [...new Set(entry.needs)].filter((need) => !byKey.get(need)?.skip?.isDone),
  }));
  const blocked = blockedBy(
    unmet,
    entries.flatMap(({ key, skip }) => (skip ? key : [])),
  );
  const reasonFor = ({ key, skip }: Entry): string | undefined => {
    const cause = byKey.get(blocked.get(key) ?? '');
    return skip?.reason ?? (cause && `It depends on ${nameOf(cause)}, which is skipped.`);
  };

  const chosen = unmet.filter((entry) => !reasonFor(entry));
  const cycle = cycleIn(chosen);
  if (cycle.length > 0) throw refusalOf(cycle);
  return {
    chosen: inOrderOfNeeds(chosen),
    skipped: entries.flatMap((entry) => {
      const reason = reasonFor(entry);
      return reason ? { key: entry.key, title: titleFor(entry), issue: entry.issue, reason } : [];
    }),
  };
}

/** An issue's own title comes first, once it has been read. */
export function titleFor({ title, prompt, issue }: Entry): string {
  return title || titleOf(prompt || (issue?.number ? `Issue #${issue.number}` : (issue?.url ?? '')));
}

function nameOf({ key, number }: Pick<Entry, 'key' | 'number'>): string {
  return key === String(number) ? `#${key}` : key;
}

/** Such as "#12: It is closed." */
export function describeSkipped(skipped: Skipped[]): string {
  const shown = skipped.slice(0, NAMED_IN_REFUSAL);
  const lines = shown.map(({ key, issue, reason }) => `${nameOf({ key, number: issue?.number })}: ${reason}`);
  return [
    ...lines,
    ...(skipped.length > shown.length ? [`And ${skipped.length - shown.length} more.`] : []),
  ].join(' ');
}
