// Reads the commits that are about to be pushed. Each counts, since what a later one removes is still pushed.
import { setImmediate } from 'node:timers/promises';
import { MAX_FINDINGS, type Finding, type Inspection } from '../../domain/publishing/inspection';
import { LogReader, type Passage } from '../../domain/publishing/log-reader';
import type { StoredRun } from '../../domain/run/stored';
import type { Redact } from '../../domain/secret/redaction';
import { findTokens } from '../../domain/tokens/find';
import { gitAnswer, gitStream } from '../../integrations/git/command';
import type { Range } from '../../store/work';
import { patchRedactor } from '../secrets/secrets';
import type { Services } from '../services';
import { ciFilesAmong } from '../work/ci-files';
import { changedFiles } from '../work/commits';
import type { Source } from '../work/source';

const LOG = ['-c', 'core.quotePath=false', 'log', '--reverse', '--format=raw', '--patch', '--text'];
/** Enough to reach from a key's first changed line to its BEGIN. */
const CONTEXT = '--unified=8';

const LOOKED_UP_AT_ONCE = 500;
/** Enough to recognise a value. A key may be one line of any length. */
const COMPARED_LENGTH = 1000;

export async function inspectWork(
  services: Services,
  root: StoredRun,
  source: Source,
  range: Range,
): Promise<Inspection> {
  const redact = await patchRedactor(services, root);
  const tokens = new NewTokens(source, range.from);
  let secret: string | undefined;

  for await (const passage of readCommits(source, range)) {
    secret ??= secretIn(passage.added, redact);
    if (!secret) await tokens.search(passage);
    // Lets the worker's heartbeats out.
    await setImmediate();
  }
  return { secret, findings: await tokens.findings(), ciFiles: await changedCiFiles(source, range) };
}

async function* readCommits({ repo, signal }: Source, { from, to }: Range): AsyncGenerator<Passage> {
  const reader = new LogReader();
  const decoder = new TextDecoder();
  const log = gitStream([...LOG, CONTEXT, '--diff-merges=first-parent', `${from}..${to}`], { repo, signal });
  for await (const chunk of log) yield* reader.read(decoder.decode(chunk, { stream: true }));
  yield* reader.end();
}

function secretIn(text: string, redact: Redact): string | undefined {
  if (redact(text) === text) return undefined;
  // The text may have had markers of its own.
  return /\[redacted:(\w+)]/.exec(redact(text.replaceAll('[redacted:', '')))?.[1] ?? 'of this workspace';
}

/** A file that is as the origin has it needs nobody's approval. */
async function changedCiFiles(source: Source, { from, to }: Range): Promise<string[]> {
  const sinceOrigin = await ciFilesAmong(source, await changedFiles(source, { from: source.origin, to }));
  if (from === source.origin || sinceOrigin.length === 0) return sinceOrigin;
  const unpushed = new Set(await changedFiles(source, { from, to }));
  return sinceOrigin.filter((path) => unpushed.has(path));
}

/** Gathers the tokens in some commits, except those that the commit `before` already has in any file. */
class NewTokens {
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
