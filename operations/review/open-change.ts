// Reads a run's change from its commits. A review page asks for many files in a row, so they stay open for a while.
import { buffer } from 'node:stream/consumers';
import { awakeTimeout } from '../../domain/common/awake-time';
import { conflict, invalid, Refusal } from '../../domain/common/refusal';
import { formatBytes, MB } from '../../domain/common/text';
import type { Side } from '../../domain/review/comment';
import { RunFault } from '../../domain/run/failure';
import { PATCH_WITHOUT_HEADINGS } from '../../domain/run/patch';
import type { Run } from '../../domain/run/run';
import type { Scope } from '../../domain/common/shapes';
import { inEveryLine, inWholeHunks, type RedactPiece } from '../../domain/secret/redaction';
import { git, gitStream } from '../../integrations/git/command';
import { loadRun, readRun } from '../../store/runs';
import { refuseIfPruned } from '../runs/retention';
import { patchRedactor } from '../secrets/secrets';
import type { Services } from '../services';
import { withoutSecrets } from '../work/commits';
import { listFiles, type TreeEntry } from '../work/source';
import { compare, type Comparison, type RunWithCommit } from './comparison';

const MAX_FILE_BYTES = 10 * MB;
const KEEP_OPEN_MS = 30_000;
const MAX_KEPT_OPEN = 20;
/** An API on a machine of its own first has to clone the repository. */
const TIMEOUT_MS = 10 * 60_000;

/** All that it reads is redacted in every line, since either side may be an agent's work. */
export interface OpenChange extends Disposable {
  patch(): AsyncGenerator<Buffer>;
  find(side: Side, path: string): Promise<TreeEntry | undefined>;
  read(file: TreeEntry): Promise<Buffer>;
}

interface Shared {
  opening: Promise<Comparison>;
  files: Partial<Record<Side, Promise<Map<string, TreeEntry>>>>;
  users: number;
  idle?: NodeJS.Timeout;
}

const opened = new Map<string, Shared>();

export async function openChange(
  services: Services,
  scope: Scope,
  run: Run,
  since: string | undefined,
): Promise<OpenChange> {
  const now = withCommit(run);
  const earlier =
    since === undefined || since === 'origin' ? since : await readEarlier(services, scope, run, since);
  const runs = typeof earlier === 'object' ? [now, earlier] : [now];
  const redactors = await Promise.all(
    runs.map(async ({ id }) => patchRedactor(services, await loadRun(services.db, id))),
  );
  const signal = awakeTimeout(TIMEOUT_MS);

  const key = [since, ...runs.flatMap(({ id, commit }) => [id, commit])].join(' ');
  const shared = opened.get(key) ?? { opening: compare(services, now, earlier, signal), files: {}, users: 0 };
  opened.set(key, shared);
  const { repo, from, to } = await shared.opening.catch((error: unknown) => {
    opened.delete(key);
    if (signal.aborted) throw conflict("The run's repository could not be read in time.");
    throw error instanceof RunFault ? conflict(error.message) : error;
  });
  shared.users++;
  clearTimeout(shared.idle);

  const redacted = (args: string[], inLines: typeof inEveryLine): AsyncGenerator<Buffer> => {
    const passes = redactors.map((redactor) => redactor.inPieces());
    const redactLine: RedactPiece = (piece, isLast) =>
      passes.reduce((text, pass) => pass(text, isLast), piece);
    return withoutSecrets(gitStream(args, { repo, signal }), redactLine, signal, inLines);
  };
  const filesOf = async (tree: string): Promise<Map<string, TreeEntry>> =>
    new Map((await listFiles({ repo, signal }, tree)).map((file) => [file.path, file]));

  return {
    patch: () => redacted([...PATCH_WITHOUT_HEADINGS, from, to], inWholeHunks),
    async find(side, path) {
      const file = (await (shared.files[side] ??= filesOf(side === 'old' ? from : to))).get(path);
      return file?.isSubmodule ? undefined : file;
    },
    async read({ id, path }) {
      if (Number(await git(['cat-file', '-s', id], { repo, signal })) > MAX_FILE_BYTES) {
        throw new Refusal(
          'too_large',
          `${path} is larger than ${formatBytes(MAX_FILE_BYTES)}, and is not read.`,
        );
      }
      return buffer(redacted(['cat-file', 'blob', id], inEveryLine));
    },
    [Symbol.dispose]() {
      if (--shared.users > 0) return;
      const close = (): void => {
        opened.delete(key);
        shared.opening
          .then((comparison) => comparison.close())
          .catch((err: unknown) => services.log.warn({ err }, 'A scratch repository was not removed'));
      };
      if (opened.size > MAX_KEPT_OPEN) close();
      else shared.idle = setTimeout(close, KEEP_OPEN_MS).unref();
    },
  };
}

async function readEarlier({ db }: Services, scope: Scope, run: Run, id: string): Promise<RunWithCommit> {
  const earlier = await readRun(db, scope, id);
  if (earlier.projectId !== run.projectId) throw invalid('since', 'must be a run of the same project');
  if (!earlier.commit) {
    throw invalid('since', `names a run that is ${earlier.status}, and has left no commit`);
  }
  return withCommit(earlier);
}

/** A run that has left no commit yet stands where it began. */
function withCommit(run: Run): RunWithCommit {
  const { originCommit, baseCommit } = run;
  refuseIfPruned(run);
  if (!originCommit || !baseCommit) throw conflict('The run has not begun its work, so it has no files.');
  return { ...run, originCommit, baseCommit, commit: run.commit ?? baseCommit };
}
