import type Docker from 'dockerode';
import { lookup } from 'mime-types';
import { z } from 'zod';
import { isArtifactName } from '../../domain/artifact/artifact';
import { fileRedactor } from '../../domain/artifact/redaction';
import { awakeTimeout } from '../../domain/common/awake-time';
import { parseJson } from '../../domain/common/json';
import { counted, formatBytes, MB, shorten, someOf, storable } from '../../domain/common/text';
import { RunFault } from '../../domain/run/failure';
import { inTurn } from '../../domain/run/turn';
import { CHECKED_OUT } from '../../images/layout';
import * as saved from '../../images/saved-artifacts';
import { Reports } from '../../operations/artifacts/reports';
import { patchRedactor } from '../../operations/secrets/secrets';
import {
  insertArtifact,
  insertArtifactNotices,
  type Origin,
  selectEarlierArtifacts,
} from '../../store/artifacts';
import { appendOnce } from '../../store/events';
import { unsealSecrets } from '../../store/secrets';
import { type Download, download, downloadFolder } from '../containers/archive';
import { type RunContext, sandboxOf } from '../context';
import { runCollector } from './collector';
import { blameDisk } from './full-disk';

const TIMEOUT_MS = 5 * 60_000;
const MAX_INDEX_BYTES = 8 * MB;
const MAX_SHOWN_NAME = 100;

const REASONS: Record<saved.Omission, string> = {
  too_large: `a file may have at most ${formatBytes(saved.MAX_ARTIFACT_BYTES)}`,
  no_room: `a run may keep at most ${formatBytes(saved.MAX_ARTIFACTS_BYTES)}`,
  too_many: `a run may keep at most ${saved.MAX_ARTIFACTS} files`,
  long_name: `a name may have at most ${saved.MAX_NAME_BYTES} bytes`,
  not_a_file: 'only plain files are kept, and links are not followed',
  unreadable: 'the file could not be read',
};

const Index: z.ZodType<saved.ArtifactIndex> = z.object({
  names: z.array(z.string()).max(saved.MAX_ARTIFACTS),
  omitted: z.partialRecord(
    z.enum(saved.OMISSIONS),
    z.object({ names: z.array(z.string()).max(10), count: z.int() }),
  ),
});

/** Keeps the artifacts of a stopped sandbox. What cannot be kept is told in a notice, and never fails the run. */
export async function collectArtifacts(context: RunContext): Promise<void> {
  const { db, run, redact } = context;
  const origin = { runId: run.id, turn: run.turn };
  const timeout = awakeTimeout(TIMEOUT_MS);
  const signal = AbortSignal.any([context.signal, timeout]);
  const notices = await keepArtifacts({ ...context, signal }, origin).catch(async (caught: unknown) => {
    if (timeout.aborted) return ['Not all artifacts were kept, since saving them took too long.'];
    const error = await blameDisk(context, caught);
    if (error instanceof RunFault) return [storable(redact(`Not all artifacts were kept. ${error.reason}`))];
    throw error;
  });
  if (notices.length === 0) return;
  await insertArtifactNotices(db, origin, notices);
  const events = notices.map((text) => ({ type: 'notice' as const, text }));
  await appendOnce(db, run.id, inTurn(run, 'artifacts'), events);
}

/** Returns the notices. The runner has chosen what fits, but an agent can write around it. */
async function keepArtifacts(context: RunContext, origin: Origin): Promise<string[]> {
  const { db, run, redact, signal } = context;
  const found = await findIndex(context);
  if (!found) return [];
  const { holder, index } = found;

  const names = distinct(index.names.map((name) => plainName(redact(name))));
  const room = new saved.ArtifactRoom(index.omitted);
  for (const { name, size } of await selectEarlierArtifacts(db, origin)) {
    if (!names.includes(name)) room.admits(name, size);
  }

  const redactFile = fileRedactor(
    await unsealSecrets(db, context.secretsKey, run),
    await patchRedactor(context, run),
  );
  const reports = new Reports(redact);
  const pending = new Map(names.map((name, place) => [String(place), name]));
  for await (const { path, stream, length } of downloadFolder(holder, saved.KEPT_ARTIFACTS, signal)) {
    const name = pending.get(path);
    if (name === undefined || !pending.delete(path) || !room.admits(name, length)) continue;
    const [mediaType, content] = [mediaTypeOf(name), redactFile(stream)];
    const report = mediaType === 'application/xml' && reports.read(name, content);
    await insertArtifact(db, origin, { name, mediaType, content, ...report });
  }
  for (const name of pending.values()) room.omit(name, 'unreadable');

  const omissions = saved.OMISSIONS.flatMap((reason) => {
    const { names: first = [], count = 0 } = room.omitted[reason] ?? {};
    if (count === 0) return [];
    const shown = first.map((name) => shorten(plainName(redact(name)), MAX_SHOWN_NAME));
    return `${counted(count, 'artifact')} ${count === 1 ? 'was' : 'were'} not kept, since ${REASONS[reason]}: ${someOf(shown, count)}`;
  });
  return [...omissions, ...reports.notices()];
}

/** Undefined if the sandbox left nothing. The holder is a container through which the volume can be read. */
async function findIndex(
  context: RunContext,
): Promise<{ holder: Docker.Container; index: saved.ArtifactIndex } | undefined> {
  const { container, collector } = sandboxOf(context, context.run);
  const read = (from: Docker.Container): Promise<Download> =>
    download(from, saved.ARTIFACT_INDEX, MAX_INDEX_BYTES);
  const own = await read(container);
  const holder = own === 'missing' ? collector : container;
  let file = own === 'missing' ? await read(collector) : own;
  if (file === 'missing') {
    if ((await download(container, CHECKED_OUT, 0)) === 'missing') return undefined;
    await runCollector(context);
    file = await read(collector);
  }
  if (file.length === 0) return undefined;
  const index = Index.safeParse(parseJson(file.toString())).data;
  if (!index) throw new RunFault('work_unreadable', 'The sandbox could not list them');
  return { holder, index };
}

function mediaTypeOf(name: string): string {
  if (/\.trx$/i.test(name)) return 'application/xml';
  // The registry takes TypeScript for video.
  if (/\.([cm]?ts|tsx|diff|patch|tap|out)$/i.test(name)) return 'text/plain';
  return lookup(name) || 'application/octet-stream';
}

/** Safe to print, and to save below a folder. Git would run commands from a `.git` that it found there. */
function plainName(name: string): string {
  const plain = storable(name)
    .replace(/[\p{Cc}\p{Bidi_Control}\\]/gu, '_')
    .replace(/(?<=^|\/)\.git(?=\/|$)/gi, '_git');
  return isArtifactName(plain) ? plain : `_${plain.replaceAll('/', '_')}`;
}

/** Names that have become alike get a number. */
function distinct(names: string[]): string[] {
  const taken = new Set<string>();
  let count = 1;
  for (const name of names) {
    let free = name;
    while (taken.has(free)) free = name.replace(/(\.[^./]*)?$/, `-${++count}$&`);
    taken.add(free);
  }
  return [...taken];
}
