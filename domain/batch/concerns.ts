// Which item of a round's pull request a review or a failed check concerns. Where that is not certain, none does.
import { fenced, KB, paragraphs, shorten, someOf } from '../common/text';
import { code } from '../publishing/description';
import type { Remark } from '../trigger/git-texts';

const MAX_QUOTED = 2 * KB;
const MAX_NAMED = 20;

/** An item, and its commit in the pull request. */
export interface Pushed {
  key: string;
  commit: string;
}

/** For each file that is asked about: the items that changed it, and the lines that each wrote. */
export type Authorship = Map<string, { keys: string[]; lines: { key: string; from: number; to: number }[] }>;

export interface Concerns {
  byItem: Map<string, Remark[]>;
  unclear: Remark[];
}

/** What a review says as a whole goes to the items that it names, or else to those of its other remarks. */
export function concernsOfReview(remarks: Remark[], items: Pushed[], authorship: Authorship): Concerns {
  const own = remarks.map((remark) => {
    const author = authorOf(remark, authorship) ?? onlyOne(authorship.get(remark.path ?? '')?.keys ?? []);
    return author ? [author] : items.length === 1 ? items.map(({ key }) => key) : namedIn(remark.text, items);
  });
  const concerns: Concerns = { byItem: new Map(), unclear: [] };
  for (const [index, remark] of remarks.entries()) {
    const found = own[index] ?? [];
    const keys = found.length > 0 || remark.path ? found : [...new Set(own.flat())];
    if (keys.length === 0) concerns.unclear.push(remark);
    for (const key of keys) concerns.byItem.set(key, [...(concerns.byItem.get(key) ?? []), remark]);
  }
  return concerns;
}

/** A log also names the files that passed, and the commit that was checked, so only its lines of code count. */
export function concernsOfChecks(
  log: Remark,
  places: Place[],
  items: Pushed[],
  authorship: Authorship,
): Concerns {
  const authors = new Set(places.flatMap((place) => authorOf(place, authorship) ?? []));
  const key = onlyOne(items)?.key ?? onlyOne([...authors]);
  return key ? { byItem: new Map([[key, [log]]]), unclear: [] } : { byItem: new Map(), unclear: [log] };
}

type Place = Required<Pick<Remark, 'path' | 'line'>>;

/** `src/a.ts:12`, `src/a.ts(12,3)` and `File "src/a.py", line 12`. */
const PLACE = /(?<![\w./@+-])([\w./@+-]{1,400})(?::|\(|", line )(\d{1,7})/g;

/** The lines of those files that a log names, whichever folder it has them in. */
export function placesIn(log: string, files: Set<string>): Place[] {
  return [...log.matchAll(PLACE)].flatMap(([, named = '', line]) => {
    const endings = named.split('/').map((_, depth, parts) => parts.slice(depth).join('/'));
    const path = endings.find((ending) => files.has(ending));
    return path && !named.includes('node_modules/') ? { path, line: Number(line) } : [];
  });
}

function authorOf({ path = '', line = 0 }: Partial<Place>, authorship: Authorship): string | undefined {
  return authorship.get(path)?.lines.find(({ from, to }) => from <= line && line <= to)?.key;
}

/** A key may be a plain word or a number, so it counts only as code. */
function namedIn(text: string, items: Pushed[]): string[] {
  const hashes = text.match(/\b[\da-f]{7,40}\b/g) ?? [];
  return items
    .filter(
      ({ key, commit }) => text.includes(`\`${key}\``) || hashes.some((hash) => commit.startsWith(hash)),
    )
    .map(({ key }) => key);
}

function onlyOne<Each>(all: Each[]): Each | undefined {
  return all.length === 1 ? all[0] : undefined;
}

export function describeUnclear(cause: 'review' | 'checks', unclear: Remark[], items: Pushed[]): string {
  const keys = items.slice(0, MAX_NAMED).map(({ key }) => code(key));
  const advice = `Comment on an item's lines, or name its commit or its key as code: ${someOf(keys, items.length)}.`;
  if (cause === 'checks') {
    return `Runtree cannot tell which item has made the checks fail, so it has sent none back. ${advice}`;
  }
  return paragraphs(
    'Runtree cannot tell which item this concerns, so no agent has been given it:',
    fenced(shorten(paragraphs(...unclear.map(({ text }) => text)), MAX_QUOTED)),
    advice,
  );
}
