import { keepPreviousData, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useFormContext, useWatch } from 'react-hook-form';
import { useDebounceValue } from 'usehooks-ts';
import { locateForge } from '../../domain/forge/location';
import { type IssueLink, linkTo, parseIssue } from '../../domain/forge/issue';
import { queries } from '../data/queries';
import { useProjects } from '../data/use-projects';
import { FieldRow, SelectField, TextField } from '../forms/fields';
import { describeIssue } from './issue-link';

const TYPING_PAUSE_MS = 250;
const SHOWN_ISSUES = 6;

export interface IssueValues {
  projectId: string;
  issueChoice: 'linked' | 'other' | '';
  issue: string;
  /** The one that the task has, or that was picked from a search. */
  linkedIssue: IssueLink | null;
}

export function issueValues(linked: IssueLink | null): Omit<IssueValues, 'projectId'> {
  return { issueChoice: linked ? 'linked' : '', issue: '', linkedIssue: linked };
}

export function readIssue({ issueChoice, issue, linkedIssue }: IssueValues): IssueLink | null {
  if (issueChoice === 'other') return parseIssue(issue);
  return issueChoice ? linkedIssue : null;
}

/** The linked issue is offered whatever has become of it, and goes only when "No issue" is chosen. */
export function IssueField(): ReactNode {
  const [projectId, choice, linked] = useWatch<IssueValues, ['projectId', 'issueChoice', 'linkedIssue']>({
    name: ['projectId', 'issueChoice', 'linkedIssue'],
  });
  const project = useProjects().active.find(({ id }) => id === projectId);
  const canSearch = project && locateForge(project);
  const options = [
    ...(linked ? [{ value: 'linked', label: describeIssue(linked) }] : []),
    { value: 'other', label: linked ? 'Another issue…' : 'Link an issue…' },
  ];
  return (
    <>
      <FieldRow>
        <SelectField name="issueChoice" label="Issue" none="No issue" options={options} />
        {choice === 'other' && (
          <TextField
            name="issue"
            label="Issue link"
            placeholder={canSearch ? 'Search, or #123' : 'https://… or #123'}
            required
          />
        )}
      </FieldRow>
      {choice === 'other' && canSearch && <IssueMatches projectId={projectId} />}
    </>
  );
}

function IssueMatches({ projectId }: { projectId: string }): ReactNode {
  const { setValue } = useFormContext<IssueValues>();
  const [typed] = useDebounceValue(useWatch<IssueValues, 'issue'>({ name: 'issue' }).trim(), TYPING_PAUSE_MS);
  const { data, error } = useQuery({
    ...queries.issues(projectId, typed),
    placeholderData: keepPreviousData,
  });
  if (error ?? !data?.length) {
    const note = error?.message ?? (data ? 'No open issue matches.' : 'Searching…');
    return (
      <p role="status" className="text-xs text-muted">
        {note}
      </p>
    );
  }

  const pick = (link: IssueLink): void => {
    setValue('linkedIssue', link);
    setValue('issueChoice', 'linked', { shouldDirty: true });
  };
  return (
    <ul aria-label="Open issues" className="divide-y rounded-lg border">
      {data.slice(0, SHOWN_ISSUES).map((issue) => (
        <li key={issue.number}>
          <button
            type="button"
            onClick={() => pick(linkTo(issue))}
            className="block w-full truncate px-3 py-1.5 text-left hover:bg-hover"
          >
            <span className="text-muted">#{issue.number}</span> {issue.title}
          </button>
        </li>
      ))}
    </ul>
  );
}
