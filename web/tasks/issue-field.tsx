import type { ReactNode } from 'react';
import { useWatch } from 'react-hook-form';
import { FieldRow, SelectField, TextField } from '../forms/fields';
import { describeIssue, type Issue } from './issue-link';

export interface IssueValues {
  issueChoice: 'linked' | 'other' | '';
  issue: string;
}

/** The linked issue is offered whatever has become of it, and goes only when "No issue" is chosen. */
export function IssueField({ linked }: { linked: Issue | null }): ReactNode {
  const choice = useWatch<IssueValues, 'issueChoice'>({ name: 'issueChoice' });
  const options = [
    ...(linked ? [{ value: 'linked', label: describeIssue(linked) }] : []),
    { value: 'other', label: linked ? 'Another issue…' : 'Link an issue…' },
  ];
  return (
    <FieldRow>
      <SelectField name="issueChoice" label="Issue" none="No issue" options={options} />
      {choice === 'other' && (
        <TextField name="issue" label="Issue link" placeholder="https://… or #123" required />
      )}
    </FieldRow>
  );
}

export function readIssue({ issueChoice, issue }: IssueValues, linked: Issue | null): Issue | null {
  if (issueChoice !== 'other') return issueChoice ? linked : null;
  const text = issue.trim();
  const [, bare, inUrl] = /^#?(\d+)$|\/issues\/(\d+)\b/.exec(text) ?? [];
  return bare ? { number: Number(bare) } : { url: text, number: inUrl ? Number(inUrl) : undefined };
}
