import { z } from 'zod';
import { parseJson } from '../../domain/common/json';
import { CommitId } from '../../domain/common/shapes';
import { formatBytes, MB, storable } from '../../domain/common/text';
import { sanitize } from '../../domain/run/event';
import { RunFault } from '../../domain/run/failure';
import { describeLeftAside, type LeftAside, nameFiles, NotKept } from '../../domain/run/left-aside';
import { inTurn } from '../../domain/run/turn';
import { MAX_LEFTOVERS, OWN_WORK, patchFile, REPORT_FILE, type SaveReport } from '../../images/saved-work';
import { patchRedactor } from '../../operations/secrets/secrets';
import { summarize, withoutSecrets } from '../../operations/work/commits';
import { unresolvedWithBase } from '../../operations/work/own-work';
import { appendOnce } from '../../store/events';
import { countAsideBefore, insertLeftAside } from '../../store/left-aside';
import { download, downloadWith } from '../containers/archive';
import { sandboxOf, type RunContext } from '../context';

const MAX_REPORT_BYTES = 8 * MB;

const Report: z.ZodType<SaveReport> = z.object({
  notices: z.array(z.string()).max(1000),
  leftovers: z
    .array(
      z.object({
        place: z.string(),
        baseCommit: CommitId,
        shortstat: z.string().max(200),
        notKept: NotKept.nullable(),
      }),
    )
    // Beside the places: the run's own work, and a count of further places.
    .max(MAX_LEFTOVERS + 2),
  unresolved: z.array(z.string()).optional(),
});

/** Keeps and names what is not in a run's commit. Returns a fault if the commit lacks some of the run's own work, or of the base's. */
export async function collectLeftovers(context: RunContext): Promise<RunFault | undefined> {
  const { db, run, redact, signal } = context;
  const { container, collector } = sandboxOf(context, run);
  // Both mount the same volume, and either may be missing.
  const own = await download(container, REPORT_FILE, MAX_REPORT_BYTES);
  const holder = own === 'missing' ? collector : container;
  const file = own === 'missing' ? await download(collector, REPORT_FILE, MAX_REPORT_BYTES) : own;
  if (file === 'missing' || file.length === 0) return undefined;
  const report = Report.safeParse(parseJson(file.toString())).data;
  if (!report) throw unreadable();

  const maxBytes = run.spec.limits.bundleMb * MB;
  const redactPatch = await patchRedactor(context, run);
  const clean = (text: string): string => storable(redact(text));
  const kept: LeftAside[] = [];
  const ofEarlierTurns = await countAsideBefore(db, run);
  let room = maxBytes;
  for (const [index, { shortstat, place, notKept, baseCommit }] of report.leftovers.entries()) {
    const aside = {
      runId: run.id,
      number: ofEarlierTurns + index + 1,
      place: place === OWN_WORK ? place : clean(place),
      baseCommit,
      changes: summarize(shortstat),
      notKept: notKept && { ...notKept, files: notKept.files.map(clean) },
    };
    if (shortstat) {
      const size = await downloadWith(holder, patchFile(index + 1), room, async ({ stream, length }) => {
        await insertLeftAside(db, aside, run.turn, withoutSecrets(stream, redactPatch.inPieces(), signal));
        return length;
      });
      if (typeof size === 'string') throw unreadable();
      room -= size;
    } else await insertLeftAside(db, aside, run.turn, []);
    kept.push(aside);
  }

  const elsewhere = kept.filter(({ place }) => place !== OWN_WORK);
  const notices = [
    ...report.notices,
    ...elsewhere.map((aside) => `Left aside. ${describeLeftAside(aside)}.`),
  ];
  const events = notices.map((text) => sanitize({ type: 'notice', text }, redact));
  await appendOnce(db, run.id, inTurn(run, 'leftovers'), events);

  if (report.unresolved?.length) return unresolvedWithBase(report.unresolved.map(clean));
  const omitted = kept.find(({ place }) => place === OWN_WORK)?.notKept ?? undefined;
  return (
    omitted &&
    new RunFault(
      'work_too_large',
      `The changes are larger than ${formatBytes(maxBytes)}. They are kept, except for ${nameFiles(omitted)}`,
      'Follow the run up to go on from what is kept. Add generated files to .gitignore, or raise its bundle limit.',
    )
  );
}

function unreadable(): RunFault {
  return new RunFault('work_unreadable', "The sandbox's report of what it left aside is damaged");
}
