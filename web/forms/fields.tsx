import clsx from 'clsx';
import { ChevronDown, ChevronRight } from 'lucide-react';
import { type ComponentProps, type ReactNode, useId } from 'react';
import { useController } from 'react-hook-form';
import { labelled, type Options } from '../ui/filter-menu';
import { EditConflict } from './edit-conflict';
import { useFieldError } from './errors';
import { useFocusIfWanted } from './wanted-field';

interface FieldProps {
  /** Its path in the request's body, which is how the API's errors name it. */
  name: string;
  label: string;
  hint?: ReactNode;
}

interface Control {
  id: string;
  value: string;
  onChange: (event: unknown) => void;
  'aria-invalid': boolean;
  'aria-describedby': string;
}

function Field({
  name,
  label,
  hint,
  children,
}: FieldProps & { children: (control: Control) => ReactNode }): ReactNode {
  const id = useId();
  const error = useFieldError(name, label);
  useFocusIfWanted(name, id);
  const { value = '', onChange } = useController<Record<string, string | undefined>>({ name }).field;
  return (
    <div className="flex min-w-0 flex-col gap-1">
      <label htmlFor={id} className="font-medium">
        {label}
      </label>
      {children({ id, value, onChange, 'aria-invalid': Boolean(error), 'aria-describedby': `${id}-note` })}
      <p id={`${id}-note`} className={clsx('text-xs empty:hidden', error ? 'text-failed' : 'text-muted')}>
        {error ?? hint}
      </p>
    </div>
  );
}

export function TextField({ name, label, hint, ...props }: FieldProps & ComponentProps<'input'>): ReactNode {
  return (
    <Field {...{ name, label, hint }}>
      {(control) => (
        <>
          <input autoComplete="off" autoCapitalize="off" className="control" {...control} {...props} />
          <EditConflict name={name} label={label} />
        </>
      )}
    </Field>
  );
}

export function NumberField(props: FieldProps & ComponentProps<'input'>): ReactNode {
  return <TextField type="number" step="any" {...props} />;
}

export function TextArea({
  name,
  label,
  hint,
  code,
  ...props
}: FieldProps & ComponentProps<'textarea'> & { code?: boolean }): ReactNode {
  return (
    <Field {...{ name, label, hint }}>
      {(control) => (
        <>
          <textarea
            rows={3}
            spellCheck={!code}
            className={clsx('control py-1.5', code && 'font-mono text-xs leading-5')}
            {...control}
            {...props}
          />
          <EditConflict name={name} label={label} />
        </>
      )}
    </Field>
  );
}

type SelectProps = ComponentProps<'select'> & {
  options: Options;
  /** The label of the empty choice, where there is one. */
  none?: string;
};

export function Select({ options, none, ...props }: SelectProps): ReactNode {
  return (
    <div className="relative">
      <select className="control appearance-none truncate pr-7" {...props}>
        {none && <option value="">{none}</option>}
        {labelled(options).map(({ value, label }) => (
          <option key={value} value={value}>
            {label}
          </option>
        ))}
      </select>
      <ChevronDown
        size={14}
        className="pointer-events-none absolute top-1/2 right-2 -translate-y-1/2 text-muted"
      />
    </div>
  );
}

export function SelectField({
  name,
  label,
  hint,
  onChoose,
  ...props
}: FieldProps & SelectProps & { onChoose?: (value: string) => void }): ReactNode {
  return (
    <Field {...{ name, label, hint }}>
      {(control) => (
        <>
          <Select
            {...control}
            {...props}
            onChange={(event) => {
              control.onChange(event);
              onChoose?.(event.target.value);
            }}
          />
          <EditConflict name={name} label={label} />
        </>
      )}
    </Field>
  );
}

export function FieldRow({ children }: { children: ReactNode }): ReactNode {
  return <div className="grid gap-4 empty:hidden sm:auto-cols-fr sm:grid-flow-col">{children}</div>;
}

export function MoreFields({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <details className="group rounded-lg border has-aria-invalid:border-failed">
      <summary className="flex items-center gap-1.5 rounded-lg px-3 py-2 font-medium">
        <ChevronRight size={14} className="text-muted transition-transform group-open:rotate-90" />
        {title}
      </summary>
      <div className="space-y-4 border-t p-3">{children}</div>
    </details>
  );
}
