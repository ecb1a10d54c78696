// What a base check does next, given how its gates have ended. Pure, as a body's routing is.
import type { Standing } from './followed';

/** Where a gate runs: on the work merged with the base, on the base alone, or on the base that the work was made on. */
export type Place = 'merged' | 'base' | 'earlierBase';

export interface Try {
  id: string;
  gate: number;
  place: Place;
  /** `none`: it ended without judging the code. */
  verdict: 'passed' | 'failed' | 'none';
  /** The commands that did not pass. A proof may also fail with none, for what it requires. */
  red: string[];
  /** A proof has repeated its failure itself. */
  isRepeated: boolean;
}

export type CheckMove =
  | { type: 'enter'; gate: number; place: Place }
  /** `telling` is the try that says why. Without a standing, nothing has been learned. */
  | { type: 'end'; standing: Exclude<Standing, 'conflict'> | null; telling?: Try };

/** The gates run one after another, and only a failure costs more than one run. `tries` have ended, and are in order. */
export function moveInCheck(gateCount: number, tries: Try[]): CheckMove {
  let failureOfBase: Try | undefined;
  for (let gate = 0; gate < gateCount; gate++) {
    const merged = resultAt(tries, gate, 'merged');
    if ('type' in merged) return merged;
    if (merged.verdict === 'passed') continue;
    if (merged.verdict === 'none') {
      return failureOfBase
        ? { type: 'end', standing: 'base_failed', telling: failureOfBase }
        : { type: 'end', standing: null, telling: merged };
    }
    const blame: CheckMove = { type: 'end', standing: 'failed', telling: merged };
    if (merged.red.length === 0) return blame;

    const base = resultAt(tries, gate, 'base');
    if ('type' in base) return base;
    if (merged.red.some((name) => !base.red.includes(name))) return blame;

    // A command that only the work turns green is red on every base, which then shows nothing.
    const earlier = resultAt(tries, gate, 'earlierBase');
    if ('type' in earlier) return earlier;
    if (merged.red.some((name) => earlier.red.includes(name))) return blame;
    failureOfBase ??= merged;
  }
  return { type: 'end', standing: failureOfBase ? 'base_failed' : 'verified', telling: failureOfBase };
}

/** Whatever does not pass is tried once more, since it may be luck. */
function resultAt(tries: Try[], gate: number, place: Place): Try | CheckMove {
  const own = tries.filter((each) => each.gate === gate && each.place === place);
  const last = own.at(-1);
  const stands =
    last?.verdict === 'passed' || own.length > 1 || (last?.verdict === 'failed' && last.isRepeated);
  return last && stands ? last : { type: 'enter', gate, place };
}
