import { useLocalStorage } from 'usehooks-ts';
import type { ReviewComment } from '../../domain/review/comment';
import type { Run } from '../../domain/run/run';
import { useMe } from '../ui/use-may';

/** Its body is empty until something is typed. */
export interface Draft extends ReviewComment {
  id: string;
}

export interface Drafts {
  drafts: Draft[];
  /** Those with a text, as they are sent. */
  comments: ReviewComment[];
  save: (draft: Draft) => void;
  remove: (id: string) => void;
  /** For when `comments` have been sent. */
  clear: () => void;
}

const NONE: Draft[] = [];

/** The comments on a run's diff that have not been sent. They are kept in the browser, and all its tabs share them. */
export function useDrafts({ id: runId }: Pick<Run, 'id'>): Drafts {
  const [drafts, setDrafts, clear] = useLocalStorage(`drafts ${useMe()?.name ?? ''} ${runId}`, NONE);
  return {
    drafts,
    comments: drafts.filter(({ body }) => body.trim()).map(({ id, ...comment }) => comment),
    save: (draft) =>
      setDrafts((all) =>
        all.some(({ id }) => id === draft.id)
          ? all.map((each) => (each.id === draft.id ? draft : each))
          : [...all, draft],
      ),
    remove: (gone) => setDrafts((all) => all.filter(({ id }) => id !== gone)),
    clear,
  };
}
