// Who a commit is by. The runner uses this too, so it imports no library.
import type { Author } from '../project/project';

export const RUNTREE: Author = { name: 'Runtree', email: 'runtree@localhost' };

/** The variables for git. Those among a run's own outrank the project's author, as they outrank git's settings. */
export function identityOf(
  author: Author | null | undefined,
  variables: Record<string, unknown> = {},
): Record<string, string> {
  const { name, email } = author ?? RUNTREE;
  const own = Object.entries(variables).filter(
    (entry): entry is [string, string] =>
      /^GIT_(AUTHOR|COMMITTER)_(NAME|EMAIL|DATE)$/.test(entry[0]) &&
      typeof entry[1] === 'string' &&
      entry[1].trim() !== '',
  );
  return {
    GIT_AUTHOR_NAME: name,
    GIT_AUTHOR_EMAIL: email,
    GIT_COMMITTER_NAME: name,
    GIT_COMMITTER_EMAIL: email,
    ...Object.fromEntries(own),
  };
}
