import type { ReactNode } from 'react';
import type { Task } from '../../domain/task';
import { ExternalLink } from '../ui/markdown';

export type Issue = NonNullable<Task['issue']>;

export function describeIssue({ url, number, title }: Issue): string {
  return [number && `#${number}`, title].filter(Boolean).join(' ') || (url ?? '');
}

export function IssueLink(issue: Issue): ReactNode {
  return <ExternalLink href={issue.url}>{describeIssue(issue)}</ExternalLink>;
}
