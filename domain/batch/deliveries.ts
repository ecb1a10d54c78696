// Where the landings have taken each item's work.
import { type BatchRows, type ItemRow, type LandingRow, landingsOf, rowsOfItem } from './rows';

/** The last landing of each round that got through. It replaces what the round's pull request held before. */
export function deliveriesOf(rows: BatchRows): LandingRow[] {
  const through = landingsOf(rows).filter(({ outcome }) => outcome === 'published' || outcome === 'landed');
  const last = new Map(through.map((landing) => [landing.round, landing]));
  return through.filter((landing) => landing.outcome === 'landed' || last.get(landing.round) === landing);
}

/** A branch that was pushed without a forge stays `open`. */
export function fateOf({ outcome, pullRequest }: LandingRow): 'merged' | 'open' | 'closed' {
  return outcome === 'landed' ? 'merged' : (pullRequest?.state ?? 'open');
}

/** By the id of a visit. Work that is in several pull requests goes by the one that has taken it furthest. */
export function deliveryByVisit(rows: BatchRows): Map<string, LandingRow> {
  const deliveries = deliveriesOf(rows).toReversed();
  const inOrder = (['closed', 'open', 'merged'] as const).flatMap((fate) =>
    deliveries.filter((landing) => fateOf(landing) === fate),
  );
  return new Map(inOrder.flatMap((landing) => landing.items.map(({ runId }) => [runId, landing] as const)));
}

export function openDeliveries(rows: BatchRows): LandingRow[] {
  return deliveriesOf(rows).filter((landing) => fateOf(landing) === 'open');
}

/**
 * The row that asks for an open pull request to be put together and pushed again: the cancellation of one of its items,
 * or a second row for the same visit, which says that the base has moved under it.
 */
export function requestToRenew(rows: BatchRows, { items, position }: LandingRow): ItemRow | undefined {
  return items
    .flatMap(({ key, runId }) =>
      rowsOfItem(rows, key).filter((row) => row.id === runId || row.outcome === 'cancel'),
    )
    .filter((row) => row.position > position)
    .sort((a, b) => a.position - b.position)
    .at(-1);
}

/** An item's own open pull request is the first that has it. Later ones have it only as a need. */
export function pullRequestFinder(rows: BatchRows): (key: string) => LandingRow | undefined {
  const landings = openDeliveries(rows).sort((a, b) => b.round - a.round);
  const byKey = new Map(
    landings.flatMap((landing) => landing.items.map(({ key }) => [key, landing] as const)),
  );
  return (key) => byKey.get(key);
}
