// A trigger's filter and inputs: expressions over its payload.
import { isRecord } from '../common/json';
import type { FieldError } from '../common/refusal';
import {
  compile,
  type Evaluator,
  ExpressionError,
  isTemplate,
  referencesOf,
  splitTemplate,
} from '../workflow/expression';
import type { InputDeclarations } from '../workflow/file';
import { suggest } from '../workflow/findings';
import { bindInputs, inputFault, type Inputs } from '../workflow/inputs';

const VISIBLE = ['payload', 'trigger', 'issue'];

/** A task has no declarations, and takes any inputs. */
export function withDefaults(inputs: Inputs, defaults: Inputs, declared?: InputDeclarations): Inputs {
  if (!declared) return Object.keys(inputs).length > 0 ? inputs : defaults;
  const wanted = Object.entries(defaults).filter(([name]) => Object.hasOwn(declared, name));
  return { ...Object.fromEntries(wanted), ...inputs };
}

/** For a workflow that a trigger names. If it declares an `event`, that gets all of the defaults together. */
export function withEvent(inputs: Inputs, defaults: Inputs | undefined, declared: InputDeclarations): Inputs {
  const event = defaults && declared.event?.type === 'object' && { event: defaults };
  return withDefaults(inputs, { ...defaults, ...event }, declared);
}

export function checkInputs(inputs: Inputs, declared?: InputDeclarations): FieldError[] {
  const binding =
    declared &&
    bindInputs(declared, inputs, (declaration, value) =>
      isTemplate(value) ? undefined : inputFault(declaration, value),
    );
  return [...checkTemplates(inputs, 'inputs'), ...(binding?.errors ?? [])];
}

export function checkFilter(filter: string | null): FieldError[] {
  if (filter === null) return [];
  if (filter.startsWith('${{')) {
    return [{ field: 'filter', message: 'is an expression already. Remove the `${{ }}` around it.' }];
  }
  return reporting('filter', () => {
    const type = checkOne(filter);
    if (type !== 'dyn' && type !== 'bool') throw new ExpressionError(`it must be a bool, and is a ${type}`);
  });
}

/** Senders post many shapes to one address, so a payload that lacks a field is declined, and is no error. */
export function whyFilteredOut(filter: string | null, evaluate: Evaluator): string | undefined {
  if (filter === null) return undefined;
  try {
    return evaluate.value(filter) === true ? undefined : `The filter is not true: ${filter}`;
  } catch (error) {
    if (error instanceof ExpressionError) return `The filter does not fit this payload: ${error.message}`;
    throw error;
  }
}

function checkTemplates(value: unknown, field: string): FieldError[] {
  if (Array.isArray(value) || isRecord(value)) {
    return Object.entries(value).flatMap(([key, part]) => checkTemplates(part, `${field}.${key}`));
  }
  if (!isTemplate(value)) return [];
  return reporting(field, () => {
    for (const piece of splitTemplate(value)) if (typeof piece !== 'string') checkOne(piece.expression);
  });
}

function checkOne(source: string): string {
  const { program, type } = compile(source);
  for (const [variable = ''] of referencesOf(program)) {
    if (['inputs', 'item', 'nodes'].includes(variable)) {
      throw new ExpressionError(`a trigger cannot see \`${variable}\`. ${suggest(variable, VISIBLE)}`);
    }
  }
  return type;
}

function reporting(field: string, check: () => void): FieldError[] {
  try {
    check();
    return [];
  } catch (error) {
    if (error instanceof ExpressionError) {
      return [{ field, message: `has a bad expression: ${error.message}` }];
    }
    throw error;
  }
}
