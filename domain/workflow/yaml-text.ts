import { type Document, isAlias, isMap, isScalar, isSeq, type YAMLMap } from 'yaml';

/** Settings of a node that are text, even where YAML would see `true` or `1.10`. */
const TEXT_SETTINGS = ['run', 'prompt', 'message', 'title', 'model', 'if', 'branch'];

/** Makes those settings, and the values of `env`, read as they were written. Data elsewhere keeps its types. */
export function keepTextAsWritten(document: Document): void {
  const resolve = (node: unknown): unknown => (isAlias(node) ? node.resolve(document) : node);

  /** The map, and those that it merges with `<<`. */
  const mapsOf = (node: unknown, seen = new Set<unknown>()): YAMLMap[] => {
    const target = resolve(node);
    if (seen.has(target)) return [];
    seen.add(target);
    if (isSeq(target)) return target.items.flatMap((item) => mapsOf(item, seen));
    return isMap(target)
      ? [target, ...target.items.flatMap(({ key, value }) => (isMergeKey(key) ? mapsOf(value, seen) : []))]
      : [];
  };
  const settingsOf = (node: unknown, ...keys: string[]): unknown[] =>
    mapsOf(node).flatMap((map) => keys.flatMap((key) => map.get(key, true) ?? []));
  const valuesOf = (node: unknown): unknown[] =>
    mapsOf(node).flatMap(({ items }) => items.flatMap(({ key, value }) => (isMergeKey(key) ? [] : [value])));

  const nodes = new Set(settingsOf(document.contents, 'nodes').flatMap(valuesOf).map(resolve));
  for (const node of nodes) {
    for (const text of [
      ...settingsOf(node, ...TEXT_SETTINGS),
      ...settingsOf(node, 'env').flatMap(valuesOf),
    ]) {
      if (isScalar(text) && text.value !== null) text.value = text.source;
    }
    const helpers = [...settingsOf(node, 'onConflict'), ...settingsOf(node, 'pick').flatMap(valuesOf)];
    for (const inner of [...settingsOf(node, 'nodes', 'parallel').flatMap(valuesOf), ...helpers]) {
      nodes.add(resolve(inner));
    }
  }
}

function isMergeKey(key: unknown): boolean {
  return isScalar(key) && key.source === '<<';
}
