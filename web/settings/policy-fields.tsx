import type { ReactNode } from 'react';
import { FieldRow, SelectField } from '../forms/fields';

/** A project's review policy. */
export function PolicyFields(): ReactNode {
  return (
    <FieldRow>
      <SelectField
        name="requireProof"
        label="Proof before publishing"
        none="As the workflow says"
        options={[{ value: 'yes', label: 'Always' }]}
        hint="With the project's own commands."
      />
      <SelectField
        name="requireOtherApprover"
        label="Approval before publishing"
        none="As the workflow says"
        options={[{ value: 'yes', label: 'Always, by somebody else' }]}
        hint="Somebody who did not start the work."
      />
    </FieldRow>
  );
}
