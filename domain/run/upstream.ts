import { RefName } from '../project/project';

export interface Branch {
  name: string;
  commit: string;
}

export interface Tag {
  name: string;
  /** The tag's own object, if it is annotated, or else the same as `commit`. */
  id: string;
  commit: string;
}

/** The repository as a root run found it. Every node of that run sees it so. */
export interface Upstream {
  /** The branch that the run began on. Null for a tag or a commit. */
  branch: string | null;
  /** The project's base branch, or that of the pull request which the run revises. */
  base: Branch | null;
  /** The work is meant for the branch that it began on, to which the base's commits would be new. */
  staysOffBase?: boolean;
  /** The digest of its tags, which are too many to store for each run. Null if it has none. */
  tags: string | null;
}

/** Reads what `git ls-remote` or `git show-ref --dereference` prints. */
export function tagsIn(listing: string): Tag[] {
  const tags = new Map<string, Tag>();
  for (const [, id = '', name = ''] of listing.matchAll(
    /^([0-9a-f]{40})[\t ]refs\/tags\/(.+?)(?:\^\{})?$/gm,
  )) {
    tags.set(name, { name, id: tags.get(name)?.id ?? id, commit: id });
  }
  return [...tags.values()].filter(({ name }) => RefName.safeParse(name).success);
}
