// Reads the commits that are about to be pushed. Each counts, since what a later one removes is still pushed.
import { setImmediate } from 'node:timers/promises';
import type { Inspection } from '../../domain/publishing/inspection';
import { LogReader, type Passage } from '../../domain/publishing/log-reader';
import { identityOf } from '../../domain/run/commit-identity';
import type { StoredRun } from '../../domain/run/stored';
import { asLines } from '../../domain/sandbox/lfs';
import type { Redact } from '../../domain/secret/redaction';
import { git, gitStream } from '../../integrations/git/command';
import type { Range } from '../../store/work';
import { patchRedactor } from '../secrets/secrets';
import type { Services } from '../services';
import { ciFilesAmong } from '../work/ci-files';
import { changedFiles } from '../work/commits';
import type { LfsFile } from '../work/lfs-work';
import { ownWork } from '../work/own-work';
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
  lfsFiles: LfsFile[] = [],
): Promise<Inspection> {
  const redact = await patchRedactor(services, root);
  // What the base has is on the remote already, whichever branch the work is for.
  const own = await ownWork(source, range, source.base);
  const tokens = new NewTokens(source, own.from);
  let secret: string | undefined;

  for (const passages of [readCommits(source, range, own), readLfsFiles(source, range, lfsFiles)]) {
    for await (const passage of passages) {
      secret ??= secretIn(passage.added, redact);
      if (!secret) await tokens.search(passage);
      // Lets the worker's heartbeats out.
      await setImmediate();
    }
  }
  return { secret, findings: await tokens.findings(), ciFiles: await changedCiFiles(source, range) };
}

/** The commits that a push adds to the remote, as for `git rev-list`. */
export function newCommits({ base }: Source, { from, to }: Range): string[] {
  return [to, `^${from}`, ...(base ? [`^${base.commit}`] : [])];
}

async function* readCommits(source: Source, range: Range, own: Range): AsyncGenerator<Passage> {
  const commits = newCommits(source, range);
  if (own.from === range.from) {
    yield* readLog(source, ['--diff-merges=first-parent', ...commits]);
    return;
  }
  // Of a merge, only what git would not have made by itself. Git cannot show that for three parents or more.
  yield* readLog(source, ['--diff-merges=remerge', '--max-parents=2', ...commits]);
  yield* readLog(source, ['--diff-merges=first-parent', '--min-parents=3', ...commits]);
}

/** Their commits have only pointers, so the files are read from a commit that is made for this. */
async function* readLfsFiles(source: Source, { to }: Range, files: LfsFile[]): AsyncGenerator<Passage> {
  if (files.length === 0) return;
  const paths = new Map(files.map(({ oid, path }) => [oid, path]));
  const entries = new Set(files.map(({ oid, blob }) => `100644 blob ${blob}\t${oid}`));
  const tree = await git(['mktree'], { ...source, input: asLines([...entries]) });
  const commit = await git(['commit-tree', tree, '-m', 'Files'], { ...source, env: identityOf(null) });
  for await (const passage of readLog(source, [commit])) {
    yield { ...passage, commit: to.slice(0, 8), path: paths.get(passage.path ?? '') ?? null };
  }
}

async function* readLog({ repo, signal }: Source, selection: string[]): AsyncGenerator<Passage> {
  const reader = new LogReader();
  const decoder = new TextDecoder();
  const log = gitStream([...LOG, CONTEXT, ...selection], { repo, signal });
  for await (const chunk of log) yield* reader.read(decoder.decode(chunk, { stream: true }));
  yield* reader.end();
}

function secretIn(text: string, redact: Redact): string | undefined {
  if (redact(text) === text) return undefined;
  // The text may have had markers of its own.
  return /\[redacted:(\w+)]/.exec(redact(text.replaceAll('[redacted:', '')))?.[1] ?? 'of this workspace';
}

/** A file that is as the origin or the base branch has it needs nobody's approval. */
async function changedCiFiles(source: Source, { from, to }: Range): Promise<string[]> {
  const sinceOrigin = await ciFilesAmong(source, await changedFiles(source, { from: source.origin, to }));
  if (from === source.origin || sinceOrigin.length === 0) return sinceOrigin;
  const unpushed = new Set(await changedFiles(source, { from, to }));
  return sinceOrigin.filter((path) => unpushed.has(path));
}
