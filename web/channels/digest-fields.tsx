import { type ReactNode, useId } from 'react';
import { useFormContext, useWatch } from 'react-hook-form';
import { FieldRow, TextField } from '../forms/fields';
import type { ChannelValues } from './channel-values';

export function DigestFields(): ReactNode {
  const zones = useId();
  const { register } = useFormContext<ChannelValues>();
  const hasDigest = useWatch<ChannelValues, 'hasDigest'>({ name: 'hasDigest' });
  return (
    <>
      <label className="flex items-center gap-2 font-medium">
        <input type="checkbox" className="size-4 accent-primary" {...register('hasDigest')} />
        Send Today as one digest, in place of single messages
      </label>
      {hasDigest && (
        <FieldRow>
          <TextField name="digest.time" label="Digest at" type="time" required />
          <TextField name="digest.timezone" label="Time zone" list={zones} required />
          <TextField
            name="digest.quietFrom"
            label="Hold messages from"
            type="time"
            hint="Empty is all day."
          />
          <datalist id={zones}>
            {Intl.supportedValuesOf('timeZone').map((zone) => (
              <option key={zone} value={zone} />
            ))}
          </datalist>
        </FieldRow>
      )}
    </>
  );
}
