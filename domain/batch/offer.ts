// What a batch asks a person to approve, and what they have decided.
import { z } from 'zod';
import { Id } from '../common/shapes';
import { ItemKey } from './batch';

/** An approval belongs to this exact patch of an item. */
const ItemPatch = z.object({
  key: ItemKey,
  runId: Id,
  fingerprint: z.string().nullable().describe('Null if its changes were there already'),
});
export type ItemPatch = z.infer<typeof ItemPatch>;

const Offered = ItemPatch.extend({ title: z.string(), needs: z.array(ItemKey) });

export const Offer = z.object({
  items: z.array(Offered),
  published: z.array(Offered).describe('Were approved earlier, and go along into the pull request'),
  verificationId: Id,
  unverified: z.array(z.string()).describe('The commands that are red on the base, and with these items'),
  needsWaiver: z.boolean().describe('Whether an approval must name those in `waive`'),
});
export type Offer = z.infer<typeof Offer>;

/** The `output` of a batch's approval: the items that were approved, or else those that were rejected. */
export const Decided = z.object({ items: z.array(ItemPatch), waived: z.array(z.string()) });
export type Decided = z.infer<typeof Decided>;

/** What the run has approved, if it is a batch's approval. */
export function decidedIn(run: { outcome: string | null; output?: unknown }): Decided | undefined {
  return run.outcome === 'approve' ? Decided.safeParse(run.output).data : undefined;
}
