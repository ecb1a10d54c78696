// Work that an agent left, and that is not in its run's commit.
import { z } from 'zod';
import { CommitId, Id } from '../common/shapes';
import { ChangeSummary, describeChanges } from './run';
import { shorten, someOf } from '../common/text';

const MAX_NAMES = 8;
const MAX_NAME_LENGTH = 100;

export const NotKept = z.object({
  reason: z.enum(['too_large', 'unreadable']),
  files: z.array(z.string()).describe('The largest first, and at most 1,000'),
  count: z.int(),
});
export type NotKept = z.infer<typeof NotKept>;

export const LeftAside = z
  .object({
    runId: Id.describe('The run whose agent left it'),
    number: z.int().describe("For the `aside` of that run's diff"),
    place: z.string().describe('Such as "the branch fix"'),
    baseCommit: CommitId.describe('What its patch applies to'),
    changes: ChangeSummary.describe('What its patch holds'),
    notKept: NotKept.nullable().describe('What its patch lacks'),
  })
  .meta({ id: 'LeftAside' });
export type LeftAside = z.infer<typeof LeftAside>;

export function describeLeftAside({ place, changes, notKept }: LeftAside): string {
  const kept = changes.files > 0 && describeChanges(changes);
  const lost =
    notKept?.reason === 'unreadable'
      ? 'not kept, since git cannot read it'
      : notKept && `too large to keep${notKept.count > 0 ? `: ${nameFiles(notKept)}` : ''}`;
  return `In ${place}: ${[kept, lost].filter(Boolean).join('; ')}`;
}

export function nameFiles({ files, count }: NotKept): string {
  return nameSome(files, count);
}

/** Undefined if nothing was left aside. */
export function summarizeLeftAside(all: LeftAside[]): string | undefined {
  const places = all.map(({ place }) => place);
  return places.length > 0 ? `Work was left aside in ${nameSome(places, places.length)}.` : undefined;
}

function nameSome(names: string[], count: number): string {
  const named = names.slice(0, MAX_NAMES).map((name) => shorten(name, MAX_NAME_LENGTH));
  return someOf(named, count);
}
