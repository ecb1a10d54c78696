import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parsers } from 'prettier/plugins/markdown';
import { PACKAGE_ROOT } from '../../server/settings';

const withDescendants = (node) => [node, ...(node.children ?? []).flatMap(withDescendants)];

/** Every node of a page's syntax tree, in reading order. The path is from the package's root. */
export function nodesOf(path) {
  return withDescendants(parsers.markdown.parse(readFileSync(join(PACKAGE_ROOT, path), 'utf8'), {}));
}

export const textOf = (node) => node.value ?? node.children?.map(textOf).join('') ?? '';
