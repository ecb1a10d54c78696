// A repository that pins no Node.js may still need an old one. Its CI then shows which.
import semver from 'semver';
import { isRecord } from '../common/json';
import { KB } from '../common/text';
import type { RepoFiles } from '../sandbox/repo-files';
import { rangeOf } from '../sandbox/tool-versions';
import { parseYaml } from '../yaml/parse';

const CI_FILE = /^(\.(github|gitea|forgejo)\/workflows\/[^/]+|\.travis)\.ya?ml$/;
const NODE_KEY = /^node([-_]?(js|versions?))?$/;
const MAX_FILES = 10;
const MAX_FILE_BYTES = 64 * KB;
const MAX_DEPTH = 10;

/** The newest major version that the CI names. Null if it also follows the latest, as with `lts/*`. */
export async function nodeOfCi(files: RepoFiles): Promise<{ version: string; path: string } | null> {
  let newest: { major: number; path: string } | undefined;
  for (const path of files.paths.filter((each) => CI_FILE.test(each)).slice(0, MAX_FILES)) {
    for (const version of versionsIn(valueOf(await files.read(path, MAX_FILE_BYTES)))) {
      const range = rangeOf(version, 'node');
      if (range === '*') return null;
      const major = range ? semver.minVersion(range)?.major : undefined;
      if (major && major > (newest?.major ?? 0)) newest = { major, path };
    }
  }
  return newest ? { version: String(newest.major), path: newest.path } : null;
}

/** A CI's file that cannot be read is no reason to stop a run. */
function valueOf(source = ''): unknown {
  try {
    return parseYaml(source).document.toJS();
  } catch {
    return undefined;
  }
}

/** The depth is bounded, since an alias can make a value contain itself. */
function versionsIn(value: unknown, depth = 0): string[] {
  if (depth > MAX_DEPTH || !(isRecord(value) || Array.isArray(value))) return [];
  return Object.entries(value).flatMap(([key, inner]: [string, unknown]) =>
    NODE_KEY.test(key)
      ? [inner]
          .flat()
          .flatMap((each) => (typeof each === 'string' || typeof each === 'number' ? String(each) : []))
      : versionsIn(inner, depth + 1),
  );
}
