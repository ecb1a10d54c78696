import { useMutation, useQuery } from '@tanstack/react-query';
import { Paperclip, X } from 'lucide-react';
import { type ReactNode, useRef } from 'react';
import { useController, useFormContext } from 'react-hook-form';
import { formatBytes, messageOf } from '../../domain/common/text';
import { MAX_ATTACHMENT_BYTES } from '../../domain/sandbox/limits';
import { api } from '../data/api';
import { queries } from '../data/queries';
import { useFieldError } from '../forms/errors';
import { Button } from '../ui/button';

interface Values {
  attachmentIds: string[];
}

export function AttachmentsField(): ReactNode {
  const picker = useRef<HTMLInputElement>(null);
  const { getValues } = useFormContext<Values>();
  const { value: ids, onChange } = useController<Values, 'attachmentIds'>({ name: 'attachmentIds' }).field;
  const attach = async (file: File): Promise<void> => {
    if (file.size > MAX_ATTACHMENT_BYTES) {
      throw new Error(`A file can be at most ${formatBytes(MAX_ATTACHMENT_BYTES)}.`);
    }
    const { id } = await api.call('POST /attachments', file, { name: file.name });
    onChange([...getValues('attachmentIds'), id]);
  };
  const upload = useMutation({
    mutationKey: ['upload'],
    async mutationFn(files: File[]) {
      const failures: string[] = [];
      for (const file of files) {
        await attach(file).catch((error: unknown) =>
          failures.push(`${file.name} was not attached. ${messageOf(error)}`),
        );
      }
      return failures;
    },
  });
  const errors = [useFieldError('attachmentIds', 'Attachments') ?? [], upload.data ?? []].flat();

  return (
    <div role="group" aria-label="Attachments" className="flex flex-wrap items-center gap-2">
      <Button icon={Paperclip} busy={upload.isPending} onClick={() => picker.current?.click()}>
        Attach files
      </Button>
      <input
        ref={picker}
        type="file"
        multiple
        hidden
        onChange={({ target }) => {
          upload.mutate([...(target.files ?? [])]);
          target.value = '';
        }}
      />
      {ids.map((id) => (
        <AttachmentChip key={id} id={id} onRemove={() => onChange(ids.filter((other) => other !== id))} />
      ))}
      {errors.map((error) => (
        <p key={error} role="alert" className="w-full text-xs wrap-anywhere text-failed">
          {error}
        </p>
      ))}
    </div>
  );
}

export function AttachmentChip({ id, onRemove }: { id: string; onRemove?: () => void }): ReactNode {
  const { data: file } = useQuery(queries.attachment(id));
  return (
    file && (
      <span className="inline-flex h-7 max-w-full items-center gap-1.5 rounded-md bg-hover px-2 text-xs">
        <a
          href={api.urlOf('GET /attachments/:id/content', id)}
          download={file.name}
          className="truncate font-medium hover:underline"
        >
          {file.name}
        </a>
        <span className="whitespace-nowrap text-muted">{formatBytes(file.size)}</span>
        {onRemove && (
          <button
            type="button"
            aria-label={`Remove ${file.name}`}
            onClick={onRemove}
            className="-mr-1.5 p-1.5 text-muted hover:text-ink"
          >
            <X size={12} />
          </button>
        )}
      </span>
    )
  );
}
