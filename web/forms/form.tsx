import { useIsMutating, useMutation } from '@tanstack/react-query';
import { Dialog } from 'radix-ui';
import { type ReactNode, use, useState } from 'react';
import { type DefaultValues, type FieldValues, FormProvider, useForm, useFormContext } from 'react-hook-form';
import { ApiError } from '../../client/http';
import { Refusal } from '../../domain/common/refusal';
import { Button, type ButtonProps } from '../ui/button';
import { Notice } from '../ui/notice';
import { FormErrors } from './errors';

interface FormProps<Values> {
  initial: Values;
  /** `initial` is what the form opened with, whatever has changed on the server since. */
  submit: (values: Values, initial: Values) => Promise<unknown>;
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
    mutationFn: async (values: Values) => submit(values, initial),
  });
  const send = form.handleSubmit((values) => mutateAsync(values).catch(() => undefined));

  const refusal = error instanceof ApiError ? error.problem : error instanceof Refusal ? error : undefined;
  return (
    <FormProvider {...form}>
      <FormErrors value={{ errors: refusal?.errors ?? [], message: error?.message }}>
        <form
          className={className}
          data-dirty={Object.keys(form.formState.dirtyFields).length > 0}
          onSubmit={(event) => void send(event)}
          onKeyDown={(event) => {
            if (event.key !== 'Enter' || !(event.metaKey || event.ctrlKey)) return;
            event.preventDefault();
            event.currentTarget.querySelector<HTMLElement>('[type=submit]')?.click();
          }}
        >
          {children}
        </form>
      </FormErrors>
    </FormProvider>
  );
}

export function SubmitButton(props: ButtonProps): ReactNode {
  const { isSubmitting } = useFormContext().formState;
  const isUploading = useIsMutating({ mutationKey: ['upload'] }) > 0;
  return <Button type="submit" tone="primary" busy={isSubmitting} disabled={isUploading} {...props} />;
}

/** Always near the button, since the field at fault may be scrolled away or not be in the form at all. */
export function FormError(): ReactNode {
  const { message } = use(FormErrors);
  return message && <Notice tone="failed">{message}</Notice>;
}

type DialogFormProps<Values> = FormProps<Values> & Pick<ButtonProps, 'tone'> & { action: string };

export function DialogForm<Values extends FieldValues>({
  action,
  tone = 'primary',
  children,
  ...form
}: DialogFormProps<Values>): ReactNode {
  return (
    <Form {...form} className="flex min-h-0 flex-col">
      <div className="space-y-4 overflow-y-auto p-5">{children}</div>
      <div className="space-y-3 rounded-b-xl border-t bg-sunken px-5 py-3">
        <FormError />
        <div className="flex justify-end gap-2">
          <Dialog.Close asChild>
            <Button tone="quiet">Dismiss</Button>
          </Dialog.Close>
          <SubmitButton tone={tone}>{action}</SubmitButton>
        </div>
      </div>
    </Form>
  );
}
