// What a sandbox needs to make a checkout like one at home: history, refs, an origin, and the files of Git LFS.
import { hash } from 'node:crypto';
import { basename, dirname, join } from 'node:path';
import { MB } from '../../domain/common/text';
import type { IssueText } from '../../domain/forge/issue';
import { withoutCredentials } from '../../domain/project/repo-url';
import { commitMessage } from '../../domain/run/commit-message';
import type { SandboxRun } from '../../domain/run/stored';
import { refsOf } from '../../domain/sandbox/history';
import { lfsPath } from '../../domain/sandbox/lfs';
import type { Job } from '../../domain/sandbox/sandbox';
import * as paths from '../../images/checkout-layout';
import { BASE_OBJECTS, SANDBOX_UID } from '../../images/layout';
import { fetchLfsFiles } from '../../operations/work/lfs-fetch';
import { lfsCacheOf } from '../../operations/work/mirror';
import { type PackFile, packForSandbox } from '../../operations/work/pack';
import { itemOrRootOf } from '../../operations/work/repository';
import { type SharedHistory, sizeOf } from '../../operations/work/shared-history';
import type { Source, TreeEntry } from '../../operations/work/source';
import { gatherSubmodules } from '../../operations/work/submodules';
import { type Entry, hostFile } from '../containers/archive';
import type { Part } from '../containers/parts';
import type { WorkerContext } from '../context';

/** A fetch succeeds, and finds what the checkout has already. See gitremote-helpers(7). */
const ORIGIN_HELPER = String.raw`while read -r line; do
  case $line in
    capabilities) printf 'fetch\npush\n\n' ;;
    list) cat ${paths.ORIGIN_REFS_FILE}; echo ;;
    fetch*) while read -r line && [ -n "$line" ]; do :; done; echo ;;
    '') exit ;;
    *) echo 'A sandbox cannot push. Leave the work in the checkout, where Runtree takes it from.' >&2; exit 1 ;;
  esac
done
`;

/** Up to this size, sending a shared history to a warm sandbox is quicker than starting one that mounts it. */
const MAX_INLINE_HISTORY_BYTES = 32 * MB;
const ALTERNATES = `${BASE_OBJECTS}/info/alternates`;

export interface CheckoutPlan {
  source: Source;
  /** What is checked out. */
  commit: string;
  files: TreeEntry[];
  issue: IssueText | undefined;
}

export interface PreparedCheckout {
  job: Pick<Job, 'branch' | 'history' | 'submodules' | 'commitMessage'>;
  /** For the work volume, after its folders. */
  entries: Entry[];
  parts: Part[];
  /** Takes the place of `parts` when it is sent after `entries`. */
  inlineHistory?: Entry[];
  notices: string[];
}

export async function prepareCheckout(
  context: WorkerContext,
  run: SandboxRun,
  { source, commit, files, issue }: CheckoutPlan,
): Promise<PreparedCheckout> {
  const { db, settings } = context;
  const { spec, projectId } = run;
  const { base, signal } = source;
  const remote = spec.snapshotId ? undefined : await source.remote();
  // A project whose base is a tag has no base branch, and its runs begin on that tag unless they name another ref.
  const onBase = base?.commit ?? (spec.ref ? undefined : source.origin);
  const { submodules, absent } = await gatherSubmodules(
    projectId,
    { ...source, commit, files, remote, onBase },
    signal,
  );
  const merged = spec.merge ? [spec.merge.commit] : [];
  const packed = await packForSandbox(source, {
    commits: [commit, ...merged],
    submoduleCommits: submodules.map((submodule) => submodule.commit),
  });
  const lfs = await fetchLfsFiles(source, lfsCacheOf(settings.home, projectId, spec.repoUrl), {
    commit,
    files,
    others: [...merged, ...(base && base.commit !== source.origin ? [base.commit] : [])],
  });

  const { shared, tags, shallow } = packed;
  const refs = refsOf({ start: commit, base, began: source.branch, pushed: remote && source.origin, tags });
  const url = withoutCredentials(spec.repoUrl);
  const whyEmpty = remote
    ? '.gitmodules gives no URL to fetch it from'
    : 'it was not checked out when it was uploaded';
  return {
    job: {
      branch: refs.branch,
      history: { url, base, follows: refs.follows, shallow, digest: hash('sha256', url + refs.local) },
      submodules,
      commitMessage: commitMessage(run, await itemOrRootOf(db, run), issue),
    },
    entries: [
      ...packEntries(BASE_OBJECTS, packed.files),
      ...(shared ? [{ path: ALTERNATES, content: `${paths.SHARED_HISTORY}\n` }] : []),
      { path: paths.REFS_FILE, content: refs.local },
      { path: paths.ORIGIN_REFS_FILE, content: refs.remote },
      { path: paths.ORIGIN_HELPER, content: ORIGIN_HELPER },
      ...lfsEntries(lfs.files),
    ],
    parts: shared ? [partOf(projectId, shared)] : [],
    inlineHistory: shared && inlineEntries(shared),
    notices: [
      ...packed.notices,
      ...lfs.notices,
      ...absent.map((path) => `The submodule ${path} is empty: ${whyEmpty}.`),
    ],
  };
}

/** A pack is named after its content. */
function partOf(projectId: string, { files }: SharedHistory): Part {
  return {
    key: `history/${projectId}/${basename(files[0] ?? '').replace(/^pack-|\.\w+$/g, '')}`,
    target: paths.SHARED_HISTORY,
    inCollector: true,
    // A busy repository soon has a newer one, and filling it again takes only a copy.
    keepSeconds: 24 * 3600,
    fill: (filler) =>
      filler.upload(
        packEntries(
          paths.SHARED_HISTORY,
          files.map((path) => ({ path })),
        ),
      ),
  };
}

function inlineEntries({ files }: SharedHistory): Entry[] | undefined {
  if (sizeOf(files) > MAX_INLINE_HISTORY_BYTES) return undefined;
  return [
    ...packEntries(
      BASE_OBJECTS,
      files.map((path) => ({ path })),
    ),
    { path: ALTERNATES, content: '' },
  ];
}

function packEntries(objects: string, files: PackFile[]): Entry[] {
  return files.map(({ path, content = hostFile(path) }) => ({
    path: join(objects, 'pack', basename(path)),
    content,
  }));
}

/** The folders are the agent's, since its own files go there too. */
function lfsEntries(files: Map<string, string>): Entry[] {
  const folders = new Set<string>();
  const entries = [...files].map(([oid, file]) => {
    const path = lfsPath(paths.LFS_STORE, oid);
    for (let folder = dirname(path); folder.startsWith(paths.LFS_STORE); folder = dirname(folder)) {
      folders.add(folder);
    }
    return { path, content: hostFile(file) };
  });
  return [...[...folders].sort().map((path) => ({ path })), ...entries].map((entry) => ({
    ...entry,
    owner: SANDBOX_UID,
  }));
}
