// Reads the commits that are about to be pushed. Each counts, since what a later one removes is still pushed.
import { setImmediate } from 'node:timers/promises';
import type { Inspection } from '../../domain/publishing/inspection';
import { LogReader, type Passage } from '../../domain/publishing/log-reader';
import type { StoredRun } from '../../domain/run/stored';
import type { Redact } from '../../domain/secret/redaction';
import { gitStream } from '../../integrations/git/command';
import type { Range } from '../../store/work';
import { patchRedactor } from '../secrets/secrets';
import type { Services } from '../services';
import { ciFilesAmong } from '../work/ci-files';
import { changedFiles } from '../work/commits';
import type { Source } from '../work/source';
import { NewTokens } from './new-tokens';

const LOG = ['-c', 'core.quotePath=false', 'log', '--reverse', '--format=raw', '--patch', '--text'];
/** Enough to reach from a key's first changed line to its BEGIN. */
const CONTEXT = '--unified=8';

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
