import type { Thread } from '../../domain/forge/forge';
import type { Run } from '../../domain/run/run';

/** Where a root that has begun tells of its questions and its result. Whoever asked for a revision is looking at the pull request. */
export function threadOf({ revision, issue }: Run['input']): Thread | undefined {
  if (revision?.pullRequestNumber) return { kind: 'pull_request', number: revision.pullRequestNumber };
  return issue && { kind: 'issue', number: issue.number };
}
