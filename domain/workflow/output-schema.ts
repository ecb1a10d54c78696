import Ajv, { type ValidateFunction } from 'ajv/dist/2020';
import { type Failure, failure } from '../run/failure';
import { parseJson, storableJson } from '../common/json';
import { messageOf } from '../common/text';
import { withinTimeLimit } from './time-limit';

export type OutputSchema = Record<string, unknown>;

/** Throws if the schema is not one, or has a keyword that would be ignored. */
export function compileSchema({ $schema, ...schema }: OutputSchema): ValidateFunction {
  // An instance of its own, since Ajv remembers every schema that it has seen.
  return new Ajv({ strictTypes: false, strictTuples: false, validateFormats: false, logger: false }).compile(
    schema,
  );
}

/** A run's output: what it wrote to its output file, else its last message, read as JSON where a schema asks for it. */
export function readAnswer(
  schema: OutputSchema | undefined,
  written: unknown,
  said: string | undefined,
): { output: unknown; failure?: Failure } {
  if (!schema) return { output: written ?? said ?? null };
  const output = written ?? (said === undefined ? undefined : jsonIn(said));
  if (output === undefined) {
    return {
      output: said ?? null,
      failure: failure('output_invalid', 'The node has an `output` schema, and gave no JSON'),
    };
  }
  const violation = violationOf(schema, output);
  return {
    output,
    failure: violation
      ? failure('output_invalid', `The answer does not fit its schema: ${violation}`)
      : undefined,
  };
}

/** Models like to wrap JSON in a code fence or a sentence. */
function jsonIn(text: string): unknown {
  const fenced = text
    .split('```')
    .filter((_, index) => index % 2 === 1)
    .map((block) => block.replace(/^json\b/i, ''));
  const candidates = [text, ...fenced.reverse(), text.slice(text.indexOf('{'), text.lastIndexOf('}') + 1)];
  const found = candidates.map(parseJson).find((value) => value !== undefined);
  return storableJson(
    found,
    (part) => part,
    () => null,
  );
}

function violationOf(schema: OutputSchema, value: unknown): string | undefined {
  const validate = compileSchema(schema);
  try {
    if (withinTimeLimit(() => validate(value))) return undefined;
  } catch (error) {
    return messageOf(error);
  }
  const { instancePath = '', message = 'is wrong', params = {} } = validate.errors?.[0] ?? {};
  const detail: unknown = params.allowedValues ?? params.additionalProperty;
  return `output${instancePath} ${message}${detail ? ` (${JSON.stringify(detail)})` : ''}`;
}
