import { type Finding, MAX_FINDINGS } from '../../domain/publishing/inspection';
import type { Passage } from '../../domain/publishing/log-reader';
import { findTokens } from '../../domain/tokens/find';
import { gitAnswer } from '../../integrations/git/command';
import type { Source } from '../work/source';

const LOOKED_UP_AT_ONCE = 500;
/** Enough to recognise a value. A key may be one line of any length. */
const COMPARED_LENGTH = 1000;

/** Gathers the tokens in some commits, except those that the commit `before` already has in any file. */
export class NewTokens {
  readonly #candidates: { value: string; finding: Finding }[] = [];
  /** By kind and place, so that the many lines of a key are one finding. */
  readonly #found = new Map<string, Finding>();

  constructor(
    private readonly source: Source,
    private readonly before: string,
  ) {}

  async search({ text, path, commit, isComplete }: Passage): Promise<void> {
    for (const { kind, start, end } of findTokens(text, path ?? undefined)) {
      const finding = { kind, commit, path };
      if (this.#found.size >= MAX_FINDINGS || this.#found.has(placeOf(finding))) continue;
      // The next passage has the whole of it.
      if (end === text.length && !isComplete) continue;
      const value = text.slice(start, Math.min(end, start + COMPARED_LENGTH)).trim();
      if (this.#candidates.push({ value, finding }) >= LOOKED_UP_AT_ONCE) await this.#keepNewCandidates();
    }
  }

  async findings(): Promise<Finding[]> {
    await this.#keepNewCandidates();
    return [...this.#found.values()].slice(0, MAX_FINDINGS);
  }

  async #keepNewCandidates(): Promise<void> {
    const candidates = this.#candidates.splice(0);
    if (candidates.length === 0) return;
    const known = await this.#known(candidates.map(({ value }) => value));
    for (const { value, finding } of candidates) {
      if (!known.has(value) && !this.#found.has(placeOf(finding))) this.#found.set(placeOf(finding), finding);
    }
  }

  async #known(values: string[]): Promise<Set<string>> {
    const { repo, signal } = this.source;
    const search = ['grep', '--text', '--fixed-strings', '--only-matching', '-h', '-f', '-', this.before];
    const matches = await gitAnswer(search, { repo, signal, input: [...new Set(values)].join('\n') });
    return new Set(matches?.split('\n'));
  }
}

function placeOf({ kind, path }: Finding): string {
  return `${kind} ${path ?? ''}`;
}
