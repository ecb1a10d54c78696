// A form made from a workflow's inputs.
import type { ReactNode } from 'react';
import { invalid } from '../../domain/common/refusal';
import type { Workflow } from '../../domain/workflow/saved';
import { parseYaml } from '../../domain/yaml/parse';
import { NumberField, SelectField, TextArea } from '../forms/fields';

type Declarations = Workflow['inputs'];
type Declaration = Declarations[string];

/** In the order of the file. Postgres keeps the stored declarations in an order of its own. */
export function orderedInputs({ inputs, source }: Pick<Workflow, 'inputs' | 'source'>): Declarations {
  // The limit on aliases was checked when the file was saved.
  const file = parseYaml(source).document.toJS({ maxAliasCount: -1 }) as { inputs?: object };
  const names = Object.keys(file.inputs ?? {});
  return Object.fromEntries(Object.entries(inputs).sort(([a], [b]) => names.indexOf(a) - names.indexOf(b)));
}

export function InputFields({ declarations }: { declarations: Declarations }): ReactNode {
  return Object.entries(declarations).map(([name, declaration]) => (
    <InputField key={name} name={name} declaration={declaration} />
  ));
}

function InputField({ name, declaration }: { name: string; declaration: Declaration }): ReactNode {
  const { type, description } = declaration;
  const field = {
    name: `inputs.${name}`,
    label: name,
    hint: description,
    required: declaration.default === undefined,
  };
  const choices = (type === 'boolean' ? [true, false] : declaration.enum)?.map(String);
  if (choices) {
    return (
      <SelectField
        {...field}
        none={field.required ? 'Choose…' : undefined}
        options={choices.map((value) => ({ value, label: value }))}
      />
    );
  }
  if (type === 'number' || type === 'integer') return <NumberField {...field} required />;
  return type === 'string' ? (
    <TextArea {...field} rows={2} />
  ) : (
    <TextArea {...field} code required placeholder={`A JSON ${type}`} />
  );
}

export function inputTexts(declarations: Declarations): Record<string, string> {
  const textOf = ({ default: value = '' }: Declaration): string =>
    typeof value === 'string' ? value : JSON.stringify(value);
  return Object.fromEntries(
    Object.entries(declarations).map(([name, declaration]) => [name, textOf(declaration)]),
  );
}

export function readInputs(
  declarations: Declarations,
  texts: Record<string, string | undefined>,
): Record<string, unknown> {
  const valueOf = (name: string, text = ''): unknown => {
    const type = declarations[name]?.type;
    try {
      return type === 'string'
        ? text
        : type === 'number' || type === 'integer'
          ? Number(text)
          : JSON.parse(text);
    } catch {
      throw invalid(`inputs.${name}`, 'must be JSON');
    }
  };
  return Object.fromEntries(Object.entries(texts).map(([name, text]) => [name, valueOf(name, text)]));
}

/** For a replay, whose inputs start as they were. */
export function withDefaults(declarations: Declarations, values: Record<string, unknown>): Declarations {
  return Object.fromEntries(
    Object.entries(declarations).map(([name, declared]) => [name, { ...declared, default: values[name] }]),
  );
}
