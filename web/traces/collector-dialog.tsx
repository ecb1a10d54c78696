import type { ReactNode } from 'react';
import { useWatch } from 'react-hook-form';
import type { Collector } from '../../domain/trace/collector';
import { parseHeaders } from '../../domain/trace/headers';
import { api } from '../data/api';
import { SelectField, TextArea, TextField } from '../forms/fields';
import { DialogForm } from '../forms/form';
import { orNull } from '../forms/values';
import { EditDialog } from '../settings/edit-dialog';

interface Props {
  label: string;
  organisationId: string;
  collector?: Collector;
}

export function CollectorButton({ label, organisationId, collector }: Props): ReactNode {
  const stored = collector?.headerNames.join(', ');
  const initial = {
    endpoint: collector?.endpoint ?? '',
    storedHeaders: stored ? 'keep' : 'replace',
    headers: '',
    traceUrl: collector?.traceUrl ?? '',
  };
  const save = ({ endpoint, storedHeaders, headers, traceUrl }: typeof initial): Promise<Collector> =>
    api.call('POST /organisations/:id/collector', organisationId, {
      endpoint: endpoint.trim(),
      headers: storedHeaders === 'keep' ? undefined : parseHeaders(headers, 'headers'),
      traceUrl: orNull(traceUrl),
    });
  return (
    <EditDialog needs="viewer" label={label} isNew={!collector}>
      {(close) => (
        <DialogForm initial={initial} submit={async (values) => save(values).then(close)} action="Save">
          <TextField
            name="endpoint"
            label="Endpoint"
            required
            placeholder="https://otel.example.com:4318"
            hint="Of OTLP over HTTP."
          />
          {stored && (
            <SelectField
              name="storedHeaders"
              label="Stored headers"
              options={[
                { value: 'keep', label: `Keep ${stored}` },
                { value: 'replace', label: 'Replace or remove them' },
              ]}
            />
          )}
          <HeadersField />
          <TextField
            name="traceUrl"
            label="Trace URL"
            placeholder="https://jaeger.example.com/trace/{traceId}"
            hint="With it, each run's page links to its trace."
          />
        </DialogForm>
      )}
    </EditDialog>
  );
}

function HeadersField(): ReactNode {
  return (
    useWatch<{ storedHeaders: string }>({ name: 'storedHeaders' }) === 'replace' && (
      <TextArea
        name="headers"
        label="Headers"
        code
        autoComplete="off"
        placeholder="Authorization: Bearer …"
        hint="One on each line. They are stored encrypted, and never shown again."
      />
    )
  );
}
