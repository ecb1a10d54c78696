// Reads a change from git, and splits it. No file of it is ever checked out here.
import { buffer } from 'node:stream/consumers';
import { isRecord, parseJson } from '../../domain/common/json';
import { MB } from '../../domain/common/text';
import { type Hints, partOf, programsRunBy } from '../../domain/proof/parts';
import type { Side } from '../../domain/proof/sections';
import { needsReading, type SplitFile, splitFile } from '../../domain/proof/split';
import type { SourcedRun } from '../../domain/run/stored';
import { pathspecsOf } from '../../domain/workflow/protect';
import { git, gitAnswer, gitStream } from '../../integrations/git/command';
import type { Range } from '../../store/work';
import { ownWork } from '../work/own-work';
import { readBlob } from '../work/repo-files';
import type { Source } from '../work/source';

/** Each costs two calls of git. Manifests are read first, and any further file goes by its name. */
const MAX_READ_FILES = 500;
const MAX_READ_BYTES = MB;

export interface Version {
  mode: string;
  id: string;
}

/** A side that lacks the file is null. */
export interface FileDiff extends Record<Side, Version | null> {
  path: string;
  /** One character for each byte, since a path need not be UTF-8. */
  rawPath: string;
}

export interface Change {
  commit: string;
  files: (FileDiff & SplitFile)[];
}

export interface Question {
  root: SourcedRun;
  range: Range;
  /** The command that runs the tests. */
  command: string;
  testPatterns: string[];
}

export async function readChange(source: Source, question: Question): Promise<Change> {
  const from = await oldCommit(source, question);
  const range = { from, to: question.range.to };
  const diffs = await diffFiles(source, range);
  if (diffs.length === 0) return { commit: range.to, files: [] };
  const hints = await hintsOf(source, { ...question, range });

  const isManifest = ({ path }: FileDiff): number => Number(partOf(path, hints) === 'dependencies');
  const wanted = diffs.filter(({ path }) => needsReading(path, hints));
  const read = new Set(wanted.sort((a, b) => isManifest(b) - isManifest(a)).slice(0, MAX_READ_FILES));
  const files = [];
  for (const diff of diffs) {
    const [old, fresh] = read.has(diff)
      ? await Promise.all([diff.old, diff.new].map((version) => readVersion(source, version)))
      : [];
    const decode = (bytes: Buffer): string => new TextDecoder().decode(bytes);
    const texts = old && fresh && { old: decode(old), new: decode(fresh) };
    files.push({ ...diff, ...splitFile({ path: diff.path, texts, isRemoved: !diff.new }, hints) });
  }
  return { commit: range.to, files };
}

/** A revision begins at its pull request's head, and is judged with all that the pull request changes. */
async function oldCommit(source: Source, { root, range }: Question): Promise<string> {
  const { repo, signal, origin, base } = source;
  const isRevision = root.input.revision && base && range.from === origin;
  const fork = isRevision
    ? await gitAnswer(['merge-base', range.to, base.commit], { repo, signal })
    : undefined;
  return fork ?? (await ownWork(source, range)).from;
}

/** `range` may also name two trees. */
export async function diffFiles(
  { repo, signal }: Source,
  { from, to }: Range,
  pathspecs: string[] = [],
): Promise<FileDiff[]> {
  const diff = ['diff-tree', '-r', '-z', '--no-renames', from, to, '--', ...pathspecs];
  const listed = (await buffer(gitStream(diff, { repo, signal }))).toString('latin1');
  const version = (mode = '', id = ''): Version | null => (Number(mode) === 0 ? null : { mode, id });
  return [...listed.matchAll(/:(\d+) (\d+) (\w+) (\w+) \w\0([^\0]+)\0/g)].map(
    ([, oldMode, newMode, oldId, newId, rawPath = '']) => ({
      path: Buffer.from(rawPath, 'latin1').toString(),
      rawPath,
      old: version(oldMode, oldId),
      new: version(newMode, newId),
    }),
  );
}

/** Empty for a side that lacks the file. Undefined for a link, a submodule or a large file. */
export async function readVersion(
  { repo, signal }: Source,
  version: Version | null,
): Promise<Buffer | undefined> {
  if (!version) return Buffer.alloc(0);
  return version.mode.startsWith('100') ? readBlob({ repo, signal }, version.id, MAX_READ_BYTES) : undefined;
}

async function hintsOf(source: Source, { range, command, testPatterns }: Question): Promise<Hints> {
  const declared =
    testPatterns.length > 0 ? await diffFiles(source, range, testPatterns.flatMap(pathspecsOf)) : [];
  const scripts = await Promise.all(
    [range.from, range.to].map((commit) => testScriptsAt(source, commit, command)),
  );
  return {
    declared: new Set(declared.map(({ path }) => path)),
    programs: programsRunBy([command, ...scripts.flat()]),
  };
}

/** Those of the root's package.json that the command names, or that are named after tests. */
async function testScriptsAt(source: Source, commit: string, command: string): Promise<string[]> {
  if (!/\b(npm|pnpm|yarn|bun)\b/.test(command)) return [];
  const { repo, signal } = source;
  const listed = await git(['ls-tree', commit, 'package.json'], { repo, signal });
  const [, mode, id = ''] = /^(\d+) \w+ (\w+)/.exec(listed) ?? [];
  const manifest = parseJson(new TextDecoder().decode(await readVersion(source, mode ? { mode, id } : null)));
  const scripts = isRecord(manifest) && isRecord(manifest.scripts) ? manifest.scripts : {};
  const words = command.split(/[^\w:-]+/);
  return Object.entries(scripts).flatMap(([name, script]) =>
    typeof script === 'string' && (/^(pre|post)?test/.test(name) || words.includes(name)) ? script : [],
  );
}
