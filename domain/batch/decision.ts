// What a decision on a batch's approval is about, or why it is refused.
import { pick } from '../common/pick';
import { conflict, invalid } from '../common/refusal';
import type { Decision } from '../run/requests';
import { stillOffered } from './frozen';
import { named } from './named';
import type { Decided, Offer } from './offer';
import { isReady, patchesWithNeeds, type Standing } from './standings';

export function decideOn(offer: Offer, items: Standing[], decision: Decision): Decided {
  const { choice, comments = [], waive = [] } = decision;
  if (comments.length > 0) throw invalid('comments', 'go to one item of a batch, as a message to its run');
  const keys = chosenKeys(offer, items, decision);
  const chosen = offer.items.filter(({ key }) => keys.has(key));
  const patchesOf = (offered: Offer['items']): Decided['items'] =>
    offered.map((item) => pick(item, 'key', 'runId', 'fingerprint'));
  if (choice !== 'approve') return { items: patchesOf(chosen), waived: [] };

  const missing = patchesWithNeeds(items, [...keys]).filter((item) => isReady(item) && !keys.has(item.key));
  if (missing.length > 0) {
    throw invalid('items', `must also name what those items need: ${named(missing.map(({ key }) => key))}`);
  }
  const unknown = waive.filter((name) => !offer.unverified.includes(name));
  if (unknown.length > 0) throw invalid('waive', `names commands that are not unverified: ${named(unknown)}`);
  const unwaived = offer.needsWaiver ? offer.unverified.filter((name) => !waive.includes(name)) : [];
  if (unwaived.length > 0) {
    throw invalid(
      'waive',
      `must name each command that is red on the base, and so unverified: ${unwaived.join(', ')}`,
    );
  }
  return { items: patchesOf([...offer.published, ...chosen]), waived: [...new Set(waive)] };
}

/** Whoever names the commit and no items means all that it holds. */
function chosenKeys(offer: Offer, items: Standing[], { items: ticked, commit }: Decision): Set<string> {
  const all = offer.items.map(({ key }) => key);
  const unknown = ticked?.filter((key) => !all.includes(key)) ?? [];
  if (unknown.length > 0) {
    throw invalid('items', `names items that this approval does not offer: ${named(unknown)}`);
  }

  const open = new Set(stillOffered(items, offer).map(({ key }) => key));
  const keys = ticked ?? (commit || open.size === 0 ? all : [...open]);
  const stale = keys.filter((key) => !open.has(key));
  if (stale.length === 0) return new Set(keys);
  const rest = open.size > 0 ? 'Decide on the other items, or wait' : 'Wait';
  throw conflict(
    `Since this approval was asked for, these were reopened or cancelled, or need one that was: ${named(stale)}. ${rest} for the next approval.`,
  );
}
