import { isRecord, parseJson } from '../common/json';
import type { FieldError } from '../common/refusal';
import type { InputDeclarations } from './file';
import { suggest } from './findings';

export type Inputs = Record<string, unknown>;
/** Inputs as someone types them. */
export type Typed = [name: string, text: string][];
type Declaration = InputDeclarations[string];

const HAS_TYPE: Record<Declaration['type'], (value: unknown) => boolean> = {
  string: (value) => typeof value === 'string',
  number: Number.isFinite,
  integer: Number.isSafeInteger,
  boolean: (value) => typeof value === 'boolean',
  array: Array.isArray,
  object: isRecord,
};

export function inputFault(declared: Declaration, value: unknown): string | undefined {
  if (!HAS_TYPE[declared.type](value)) return `must be of type ${declared.type}`;
  if (declared.enum && !declared.enum.some((allowed) => allowed === value)) {
    return `must be one of: ${declared.enum.join(', ')}`;
  }
  return undefined;
}

/** Fills in the defaults, and names each input that is unknown, missing or wrong. */
export function bindInputs(
  declarations: InputDeclarations,
  given: Inputs,
  faultOf = inputFault,
): { inputs: Inputs; errors: FieldError[] } {
  const declared = Object.keys(declarations);
  const errors = Object.keys(given)
    .filter((name) => !declared.includes(name))
    .map((name) => ({
      field: `inputs.${name}`,
      message: `is not an input of this workflow. ${suggest(name, declared)}`,
    }));

  const inputs: Inputs = {};
  for (const [name, declaration] of Object.entries(declarations)) {
    const value = Object.hasOwn(given, name) ? given[name] : declaration.default;
    const message = value === undefined ? 'is required' : faultOf(declaration, value);
    if (message) errors.push({ field: `inputs.${name}`, message });
    inputs[name] = value;
  }
  return { inputs, errors };
}

/** Text that is not JSON stays as it is, so that `bindInputs` names the input and its type. */
export function inputValues(declared: InputDeclarations, typed: Typed = []): Record<string, unknown> {
  return Object.fromEntries(
    typed.map(([name, text]) => [name, declared[name]?.type === 'string' ? text : (parseJson(text) ?? text)]),
  );
}
