import type { ReactNode } from 'react';
import { AgentName, Reasoning } from '../../domain/agent';
import { FieldRow, SelectField, TextField } from '../forms/fields';

interface Props {
  prefix?: string;
  /** What it means to choose no agent, where that is possible. */
  unset?: string;
}

export function AgentFields({ prefix = '', unset }: Props): ReactNode {
  return (
    <FieldRow>
      <SelectField name={`${prefix}agent`} label="Agent" none={unset} options={AgentName.options} />
      <TextField name={`${prefix}model`} label="Model" placeholder={unset ?? 'Default'} />
      <SelectField
        name={`${prefix}reasoning`}
        label="Reasoning"
        none={unset ?? 'Default'}
        options={Reasoning.options}
      />
    </FieldRow>
  );
}
