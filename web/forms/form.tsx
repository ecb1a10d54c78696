import { useIsMutating, useMutation } from '@tanstack/react-query';
import { Dialog } from 'radix-ui';
import { createContext, type ReactNode, use, useState } from 'react';
import { type DefaultValues, type FieldValues, FormProvider, useForm, useFormContext } from 'react-hook-form';
import { RefusalNotice } from '../next-steps/refusal-notice';
import { Button, type ButtonProps } from '../ui/button';
import { SavedValues } from './edit-conflict';
import { FormErrors } from './errors';

/** `initial` is what the form opened with, whatever has changed on the server since. */
type Submit<Values> = (values: Values, initial: Values) => Promise<unknown>;

/** Submits the form in another way than its own. */
const SubmitWith = createContext<(submit: Submit<never>) => void>(() => undefined);

interface FormProps<Values> {
  initial: Values;
  /** It closes the form or leaves the page: once it has succeeded, the form cannot be submitted again. */
  submit: Submit<Values>;
  className?: string;
  children: ReactNode;
}

/** The server does the checking. Its refusal is shown at the fields that it names, and nothing typed is lost. */
export function Form<Values extends FieldValues>({
  submit,
  className,
  children,
  ...props
}: FormProps<Values>): ReactNode {
  const [initial] = useState(props.initial);
  const form = useForm<Values>({ defaultValues: initial as DefaultValues<Values> });
  const { mutateAsync, error } = useMutation({
    mutationFn: async (request: () => Promise<unknown>) => request(),
  });
  const send = (chosen: Submit<Values>): void => {
    const handler = form.handleSubmit((values) => mutateAsync(() => chosen(values, initial)));
    // The failure is shown through `error`.
    handler().catch(() => undefined);
  };
  const { dirtyFields, isSubmitting, isSubmitSuccessful } = form.formState;

  const [labels] = useState(new Map<string, string>());
  return (
    <FormProvider {...form}>
      <FormErrors value={{ error, labels }}>
        <form
          className={className}
          data-unsaved={Object.keys(dirtyFields).length > 0 && !isSubmitSuccessful}
          aria-busy={isSubmitting}
          onSubmit={(event) => {
            event.preventDefault();
            send(submit);
          }}
          onKeyDown={(event) => {
            if (event.key !== 'Enter' || !(event.metaKey || event.ctrlKey)) return;
            event.preventDefault();
            event.currentTarget.querySelector<HTMLElement>('[type=submit]')?.click();
          }}
        >
          <SubmitWith value={send as (submit: Submit<never>) => void}>{children}</SubmitWith>
        </form>
      </FormErrors>
    </FormProvider>
  );
}

export function SubmitButton(props: ButtonProps): ReactNode {
  const { isSubmitting, isSubmitSuccessful } = useFormContext().formState;
  const isUploading = useIsMutating({ mutationKey: ['upload'] }) > 0;
  return (
    <Button
      type="submit"
      tone="primary"
      busy={isSubmitting || isSubmitSuccessful}
      disabled={isUploading}
      {...props}
    />
  );
}

interface Alternative<Values> {
  action: string;
  submit: Submit<Values>;
}

/** Not of type `submit`, so that Enter keeps choosing the form's main action. */
function AlternativeButton({ action, submit }: Alternative<never>): ReactNode {
  const submitWith = use(SubmitWith);
  return (
    <SubmitButton
      type="button"
      tone="plain"
      onClick={({ currentTarget }) => currentTarget.form?.reportValidity() && submitWith(submit)}
    >
      {action}
    </SubmitButton>
  );
}

/** Always near the button, since the field at fault may be scrolled away or not be in the form at all. */
export function FormError(): ReactNode {
  const { error, labels } = use(FormErrors);
  return error && <RefusalNotice error={error} labels={labels} />;
}

type DialogFormProps<Values> = FormProps<Values> &
  Pick<ButtonProps, 'tone'> & { action: string; alternative?: Alternative<Values> };

export function DialogForm<Values extends FieldValues>({
  action,
  alternative,
  tone = 'primary',
  children,
  ...form
}: DialogFormProps<Values>): ReactNode {
  const [warnings, setWarnings] = useState<Element | null>(null);
  return (
    <Form {...form} className="flex min-h-0 flex-col">
      <SavedValues value={{ saved: form.initial, warnings }}>
        <div className="space-y-4 overflow-y-auto p-5">{children}</div>
      </SavedValues>
      <div className="space-y-3 rounded-b-xl border-t bg-sunken px-5 py-3">
        <div ref={setWarnings} className="max-h-[40dvh] space-y-3 overflow-y-auto empty:hidden" />
        <FormError />
        <div className="flex justify-end gap-2">
          <Dialog.Close asChild>
            <Button tone="quiet">Dismiss</Button>
          </Dialog.Close>
          {alternative && <AlternativeButton {...alternative} />}
          <SubmitButton tone={tone}>{action}</SubmitButton>
        </div>
      </div>
    </Form>
  );
}
