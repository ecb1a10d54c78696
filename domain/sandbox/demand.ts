// Which warm sandboxes an engine should keep, from what its runs have asked for.

const MINUTE_MS = 60_000;
/** Each ask gets one for this long, since more runs of its kind tend to follow. */
const BUSY_MS = MINUTE_MS;
/** Each shape keeps one for this long. */
const RECENT_MS = 15 * MINUTE_MS;
/** An idle engine keeps the last shape of the usual image for this long. A user's own image must be free to be removed. */
const REMEMBERED_MS = 24 * 60 * MINUTE_MS;

export interface Ask<Shape> {
  shape: Shape;
  /** The same for equal shapes. */
  key: string;
  at: number;
}

/** A shape for each sandbox that is wanted, the most wanted first. `asks` have the latest first. */
export function wantedShapes<Shape extends { image: string }>(
  asks: Ask<Shape>[],
  usual: Shape,
  now: number,
): Shape[] {
  const since = (ms: number): Ask<Shape>[] => asks.filter(({ at }) => now - at < ms);
  const latest = since(RECENT_MS).filter((ask) => asks.find(({ key }) => key === ask.key) === ask);
  if (latest.length === 0) {
    return [since(REMEMBERED_MS).find(({ shape }) => shape.image === usual.image)?.shape ?? usual];
  }
  return [...new Set([...latest, ...since(BUSY_MS)])].map(({ shape }) => shape);
}
