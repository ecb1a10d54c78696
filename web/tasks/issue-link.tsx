import type { ReactNode } from 'react';
import type { IssueLink as Issue } from '../../domain/forge/issue';
import { ExternalLink } from '../ui/markdown';

export function describeIssue({ url, number, title }: Issue): string {
  return [number && `#${number}`, title].filter(Boolean).join(' ') || (url ?? '');
}

export function IssueLink(issue: Issue): ReactNode {
  return <ExternalLink href={issue.url}>{describeIssue(issue)}</ExternalLink>;
}
