// Nested settings are edited as YAML, the way a workflow file writes them.
import { parse, stringify } from 'yaml';
import { invalid } from '../../domain/refusal';
import { messageOf } from '../../domain/text';

export function yamlOf(map: object): string {
  return Object.keys(map).length > 0 ? stringify(map) : '';
}

/** The server checks the shape. */
export function readYaml<Field extends string>(
  texts: Record<Field, string>,
  field: Field,
): Record<string, never> {
  try {
    return (parse(texts[field]) ?? {}) as Record<string, never>;
  } catch (error) {
    throw invalid(field, `is not valid YAML: ${messageOf(error).replace(/:\n.*/s, '')}`);
  }
}
