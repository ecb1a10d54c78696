// Nested settings are edited as YAML, the way a workflow file writes them.
import { invalid } from '../../domain/common/refusal';
import { messageOf } from '../../domain/common/text';
import { readYamlValue, writeYaml } from '../../domain/yaml/parse';

export function yamlOf(map: object): string {
  return Object.keys(map).length > 0 ? writeYaml(map) : '';
}

/** The server checks the shape. */
export function readYaml<Field extends string>(
  texts: Record<Field, string>,
  field: Field,
): Record<string, never> {
  try {
    return (readYamlValue(texts[field]) ?? {}) as Record<string, never>;
  } catch (error) {
    throw invalid(field, messageOf(error));
  }
}
