// Finds the patch that turns a combination red. Each of its commits is a prefix: that patch, and all before it.

export type BlameMove<Prefix> =
  | { type: 'passed' }
  | { type: 'verify'; prefix: Prefix }
  /** `prefix` is the shortest that fails. `onto` is the one before it, which passes; none stands for the base. */
  | { type: 'blame'; prefix: Prefix; onto: Prefix | undefined };

/** A failure is run twice and a pass once, so the cheapest cut is not the middle, but this one of the golden ratio. */
const SHARE_TO_TRY = 0.382;

/** `prefixes` are in order, on a base that passes. `hasPassed` is undefined for one that has no verdict yet. */
export function moveInBlame<Prefix>(
  prefixes: readonly Prefix[],
  hasPassed: (prefix: Prefix) => boolean | undefined,
): BlameMove<Prefix> {
  const verdicts = prefixes.map((prefix) => hasPassed(prefix));
  const tip = prefixes.at(-1);
  if (tip === undefined || verdicts.at(-1)) return { type: 'passed' };
  if (verdicts.at(-1) === undefined) return { type: 'verify', prefix: tip };

  // A failure that a longer prefix has mended says nothing about the tip.
  const green = verdicts.lastIndexOf(true);
  const suspects = prefixes.slice(green + 1, verdicts.indexOf(false, green + 1) + 1);
  const prefix = suspects[Math.max(Math.round(suspects.length * SHARE_TO_TRY), 1) - 1] ?? tip;
  return suspects.length > 1 ? { type: 'verify', prefix } : { type: 'blame', prefix, onto: prefixes[green] };
}
