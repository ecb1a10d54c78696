// A file that does not fit the schema may have other mistakes too, and its author should see them all at once.
import { isRecord } from '../common/json';
import { compileDefinition, type Definition, type Path } from './definition';
import type { WorkflowFile } from './file';
import type { Finding } from './findings';

/** The maps whose keys others refer to. */
const NAMED = ['nodes', 'parallel', 'inputs'];

/**
 * The definition without the values that the schema refused. Required settings and defaults may be missing from it,
 * so it is fit only for checking the names and expressions that remain.
 */
export function draftOf(file: unknown, refused: Finding[]): Definition {
  // A node of an unknown kind is refused as a whole, with none of its settings checked.
  const paths = refused.map(({ path }) => (path.at(-1) === 'kind' ? path.slice(0, -1) : path));
  const faulty = new Set(paths.map((path) => JSON.stringify(path)));
  const isFaulty = (path: Path): boolean => path.at(-1) === '__proto__' || faulty.has(JSON.stringify(path));

  const prune = (value: unknown, path: Path): unknown => {
    if (isFaulty(path)) return NAMED.includes(String(path.at(-2))) && path.length % 2 === 0 ? {} : undefined;
    if (Array.isArray(value)) return value.map((item, index) => prune(item, [...path, String(index)]));
    if (!isRecord(value)) return value;
    const entries = Object.entries(value).map(([key, part]) => [key, prune(part, [...path, key])]);
    return Object.fromEntries(entries.filter(([, part]) => part !== undefined));
  };
  return compileDefinition({ inputs: {}, nodes: {}, ...(prune(file, []) as object) } as WorkflowFile);
}
