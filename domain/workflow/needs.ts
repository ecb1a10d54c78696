// Pieces of work that build on each other: the branches of a group, or the items of a batch.

export interface Dependent {
  key: string;
  needs: readonly string[];
}

export function unknownNeeds(all: readonly Dependent[]): { key: string; need: string }[] {
  const known = new Set(all.map(({ key }) => key));
  return all.flatMap(({ key, needs }) =>
    needs.filter((need) => !known.has(need)).map((need) => ({ key, need })),
  );
}

/** A path on which each needs the next, and which ends where it began: `[a, b, a]`. */
export function findCycle(all: readonly Dependent[]): string[] | undefined {
  return walk(all).cycle;
}

/** In the list's order, except that one which is needed moves ahead of the first that needs it. */
export function inOrderOfNeeds<Each extends Dependent>(all: readonly Each[]): Each[] {
  return walk(all).order;
}

/** Those keys, and all that they need, directly or not. */
export function withNeeds(all: readonly Dependent[], keys: Iterable<string>): Set<string> {
  const needsOf = new Map(all.map(({ key, needs }) => [key, needs]));
  const found = new Set(keys);
  // A set's iterator also visits what is added on the way.
  for (const key of found) for (const need of needsOf.get(key) ?? []) found.add(need);
  return found;
}

/** For each that needs one of the `failed`, directly or not, the nearest of them. */
export function blockedBy(all: readonly Dependent[], failed: Iterable<string>): Map<string, string> {
  const neededBy = new Map<string, string[]>(all.map(({ key }) => [key, []]));
  for (const { key, needs } of all) for (const need of needs) neededBy.get(need)?.push(key);

  const causes = new Map([...failed].map((key) => [key, key]));
  for (const [key, cause] of causes) {
    for (const dependent of neededBy.get(key) ?? []) if (!causes.has(dependent)) causes.set(dependent, cause);
  }
  return new Map([...causes].filter(([key, cause]) => key !== cause));
}

/** Those of the `waiting` that need nothing but what is `done`. */
export function mayStart<Each extends Dependent>(
  waiting: readonly Each[],
  done: ReadonlySet<string>,
): Each[] {
  return waiting.filter(({ needs }) => needs.every((need) => done.has(need)));
}

/** Depth first, with a stack of its own, since a chain may be as long as the list. Unknown keys are passed over. */
function walk<Each extends Dependent>(all: readonly Each[]): { order: Each[]; cycle?: string[] } {
  const byKey = new Map(all.map((each) => [each.key, each]));
  const entered = new Set<Each>();
  const placed = new Set<Each>();
  const path: { each: Each; next: number }[] = [];
  let cycle: string[] | undefined;

  const enter = (each: Each): void => {
    if (!entered.has(each)) {
      entered.add(each);
      path.push({ each, next: 0 });
    } else if (!placed.has(each) && !cycle) {
      const keys = path.map((step) => step.each.key);
      cycle = [...keys.slice(keys.indexOf(each.key)), each.key];
    }
  };
  for (const start of all) {
    enter(start);
    for (let top = path.at(-1); top; top = path.at(-1)) {
      const need = top.each.needs[top.next++];
      const needed = need === undefined ? undefined : byKey.get(need);
      if (needed) enter(needed);
      if (need !== undefined) continue;
      placed.add(top.each);
      path.pop();
    }
  }
  return { order: [...placed], cycle };
}
