import { useLocalStorage } from 'usehooks-ts';
import type { Place, ReviewComment } from '../../domain/review/comment';
import type { Run } from '../../domain/run/run';
import { useMe } from '../ui/use-may';

export interface Drafts {
  /** At most one for each place. A body is empty until something is typed. */
  drafts: ReviewComment[];
  /** Those with a text, which are sent. */
  comments: ReviewComment[];
  /** Any other that is still empty goes. */
  start: (place: Place) => void;
  write: (place: Place, body: string) => void;
  remove: (place: Place) => void;
  /** For when `comments` have been sent. */
  clear: () => void;
}

const NONE: ReviewComment[] = [];

/** The comments on a run's diff that have not been sent. They are kept in the browser, and all its tabs share them. */
export function useDrafts({ id }: Pick<Run, 'id'>): Drafts {
  const [drafts, setDrafts, clear] = useLocalStorage(`drafts ${useMe()?.id ?? ''} ${id}`, NONE);
  const isAt = (place: Place) => (draft: Place) => keyOf(draft) === keyOf(place);
  return {
    drafts,
    comments: drafts.filter(isWritten),
    start: (place) =>
      setDrafts((all) => (all.some(isAt(place)) ? all : [...all.filter(isWritten), { ...place, body: '' }])),
    write: (place, body) =>
      setDrafts((all) => all.map((draft) => (isAt(place)(draft) ? { ...draft, body } : draft))),
    remove: (place) => setDrafts((all) => all.filter((draft) => !isAt(place)(draft))),
    clear,
  };
}

export function isWritten({ body }: ReviewComment): boolean {
  return body.trim() !== '';
}

export function keyOf({ path, side = 'new', since, line, endLine = line }: Place): string {
  return JSON.stringify([path, side, since, line, endLine]);
}
