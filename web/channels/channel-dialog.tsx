import type { ReactNode } from 'react';
import { useFormContext, useWatch } from 'react-hook-form';
import type { Channel } from '../../domain/channel/channel';
import { ChannelKind, KIND_NAMES } from '../../domain/channel/kinds';
import { ChannelEvent } from '../../domain/channel/notification';
import { api } from '../data/api';
import { useProjects } from '../data/use-projects';
import { FieldRow, SelectField, TextField } from '../forms/fields';
import { SaveDialog } from '../settings/edit-dialog';
import { bodyOf, type ChannelValues, valuesOf } from './channel-values';
import { Checkboxes } from './checkboxes';
import { ConnectionFields } from './connection-fields';
import { DigestFields } from './digest-fields';
import { EVENT_NAMES } from './event-names';

export function ChannelButton({ label, channel }: { label: string; channel?: Channel }): ReactNode {
  return (
    <SaveDialog
      label={label}
      initial={valuesOf(channel)}
      bodyOf={(values) => bodyOf(values, !channel)}
      create={(body) => api.call('POST /channels', body)}
      edit={channel && ((changes) => api.call('PATCH /channels/:id', channel.id, changes))}
    >
      <ChannelFields isNew={!channel} />
    </SaveDialog>
  );
}

function ChannelFields({ isNew }: { isNew: boolean }): ReactNode {
  const [kind, projectIds] = useWatch<ChannelValues, ['kind', 'projectIds']>({
    name: ['kind', 'projectIds'],
  });
  const { register, formState } = useFormContext<ChannelValues>();
  const chosen = [...projectIds, ...(formState.defaultValues?.projectIds ?? [])];
  const projects = useProjects().optionsWith(...chosen);
  return (
    <>
      <FieldRow>
        <TextField name="name" label="Name" required />
        <SelectField
          name="kind"
          label="Kind"
          disabled={!isNew}
          options={ChannelKind.options.map((value) => ({ value, label: KIND_NAMES[value] }))}
        />
      </FieldRow>
      <ConnectionFields key={kind} kind={kind} isNew={isNew} />
      <Checkboxes
        name="events"
        label="Tell it of"
        options={ChannelEvent.options.map((value) => ({ value, label: EVENT_NAMES[value] }))}
      />
      {(projects.length > 1 || chosen.length > 0) && (
        <Checkboxes
          name="projectIds"
          label="Only these projects"
          hint="With none ticked, it hears of all."
          options={projects}
        />
      )}
      <DigestFields />
      {!isNew && (
        <label className="flex items-center gap-2 font-medium">
          <input type="checkbox" className="size-4 accent-primary" {...register('enabled')} />
          Enabled
        </label>
      )}
    </>
  );
}
