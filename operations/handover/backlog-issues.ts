import { type Draft, type Entry, refusalOf } from '../../domain/batch/backlog';
import { line } from '../../domain/common/text';
import { dependenciesIn, type Reference, referenceAt } from '../../domain/forge/depends-on';
import { type BareIssue, ForgeError, type Thread } from '../../domain/forge/forge';
import { handoverOf, linkTo } from '../../domain/forge/issue';
import { MAX_TITLE_LENGTH, titleOf } from '../../domain/task/task';
import type { Forge } from '../../integrations/forges/forge';
import { nullIfNotFound } from '../../integrations/forges/rest-forge';

const CALLS_AT_ONCE = 6;
const MAX_DEPENDENCIES = 50;

/** What the forge says of a backlog's issues. It is asked each question once. */
export class BacklogIssues {
  readonly #at = new Date().toISOString();
  readonly #issues = new Map<number, Promise<BareIssue | null>>();
  readonly #writers = new Map<string, Promise<boolean>>();

  /** With `unattended`, no person is handing these issues over, unless one gave them that label. */
  constructor(
    private readonly forge: Forge,
    private readonly unattended?: { label?: string },
  ) {}

  async labelled(label: string): Promise<Draft[]> {
    const issues = await this.forge.listLabelledIssues(label);
    for (const issue of issues) this.#issues.set(issue.number, Promise.resolve(issue));
    return issues.map((issue) => ({
      ...{ path: ['label'], prompt: '', needs: [], own: {} },
      ...{ title: titleFrom(issue), issue: linkTo(issue), number: issue.number },
      handover: handoverOf(issue, this.#at),
    }));
  }

  /** The entries with their issues' text as it is now, and with the needs that the forge knows of. */
  async complete(entries: Entry[]): Promise<Entry[]> {
    const keys = new Map(entries.flatMap(({ number, key }) => (number ? [[number, key]] : [])));
    const completed: Entry[] = [];
    for (let start = 0; start < entries.length; start += CALLS_AT_ONCE) {
      const some = entries.slice(start, start + CALLS_AT_ONCE);
      completed.push(...(await Promise.all(some.map((entry) => this.#complete(entry, keys)))));
    }
    return completed;
  }

  async #complete(given: Entry, keys: Map<number, string>): Promise<Entry> {
    if (!given.number) return given;
    const issue = await this.#issue(given.number);
    if (!issue) {
      const message = `${this.forge.repository} has no issue #${given.number} that its token may see`;
      throw refusalOf([{ path: [...given.path, 'issue'], message }]);
    }
    // The same path on another server is another issue, which stays a link.
    if (new URL(given.issue?.url ?? issue.url).hostname !== new URL(issue.url).hostname) {
      return { ...given, number: undefined };
    }
    const handover = handoverOf(issue, this.#at);
    const entry = { ...given, title: given.title || titleFrom(issue), issue: linkTo(issue), handover };
    if (issue.state === 'closed') return { ...entry, skip: { reason: 'It is closed.', isDone: true } };
    if (entry.skip) return entry;
    const vouched = await this.#vouchedFor(issue);
    if ('reason' in vouched) return { ...entry, skip: vouched };

    const blockers = await this.forge.listOpenBlockers(issue.number);
    const written = dependenciesIn(handover.body, this.forge.repository, issue.url);
    const needs = [...entry.needs];
    const outside: Reference[] = [];
    for (const reference of [...blockers.map((url) => referenceAt(url, issue.url)), ...written]) {
      const key = 'kind' in reference && reference.kind === 'issue' ? keys.get(reference.number) : undefined;
      if (key === undefined) outside.push(reference);
      else if (key !== entry.key) needs.push(key);
    }
    const reason = await this.#whyItWaits(outside, blockers);
    return {
      ...entry,
      handover: handoverOf(issue, vouched.at),
      needs,
      skip: reason ? { reason } : undefined,
    };
  }

  /** Only what is known to be closed holds nothing up. */
  async #whyItWaits(outside: Reference[], blockers: string[]): Promise<string | undefined> {
    if (outside.length > MAX_DEPENDENCIES) {
      return `It has more than ${MAX_DEPENDENCIES} dependencies outside the batch.`;
    }
    for (const reference of outside) {
      if ('elsewhere' in reference) {
        const { elsewhere } = reference;
        return blockers.includes(elsewhere)
          ? `It depends on ${elsewhere || 'an issue that the token may not see'}, which is open.`
          : `It depends on ${elsewhere}, which is outside the repository. Once that is done, strike it from the issue's text.`;
      }
      const state = await this.#stateOf(reference);
      if (!state) return `It depends on #${reference.number}, which the forge does not find.`;
      if (state === 'open') return `It depends on #${reference.number}, which is open and not in the batch.`;
    }
    return undefined;
  }

  async #stateOf({ kind, number }: Thread): Promise<string | undefined> {
    const issue = kind === 'issue' ? await this.#issue(number) : null;
    // Only on GitLab does a # never mean a pull request.
    if (issue ?? (kind === 'issue' && this.forge.kind === 'gitlab')) return issue?.state;
    return (await this.forge.readPullRequest(number).catch(nullIfNotFound))?.state;
  }

  #issue(number: number): Promise<BareIssue | null> {
    return once(this.#issues, number, () => this.forge.findIssue(number));
  }

  /** When a person stood behind its text. The label alone is not enough: a template can set it, and the author can edit. */
  async #vouchedFor({ number, author }: BareIssue): Promise<{ at: string } | { reason: string }> {
    try {
      if (!this.unattended || (await this.#mayWrite(author))) return { at: this.#at };
      const { label } = this.unattended;
      const labeller = label && (await this.forge.findLabeller(number, label));
      if (labeller && (await this.#mayWrite(labeller.by))) return { at: labeller.at };
      const why = labeller ? 'no writer labelled it' : 'it may have changed since it was labelled';
      return {
        reason: `Its author ${author} has no write access, and ${why}. Read it, and add the label anew.`,
      };
    } catch (error) {
      if (error instanceof ForgeError && error.fault === 'permission') return { reason: error.message };
      throw error;
    }
  }

  #mayWrite(user: string): Promise<boolean> {
    return once(this.#writers, user, () => this.forge.mayWrite(user));
  }
}

function once<Key, Value>(known: Map<Key, Value>, key: Key, find: () => Value): Value {
  const value = known.get(key) ?? find();
  known.set(key, value);
  return value;
}

function titleFrom({ title }: BareIssue): string {
  return line(MAX_TITLE_LENGTH).safeParse(title).data ?? titleOf(title);
}
