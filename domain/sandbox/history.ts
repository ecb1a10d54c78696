// The branches and tags that a checkout begins with.
import type { Branch, Tag } from '../run/upstream';

/** Git does without it, but other readers of `packed-refs` do not, such as the .NET SDK. */
const PACKED_REFS_HEADER = '# pack-refs with: \n';

/** What the runner needs to know of them. */
export interface History {
  /** Of `origin`. It holds no credential. */
  url: string;
  base: Branch | null;
  /** The branch of `origin` that the checkout's own follows. */
  follows: string | null;
  /** The commits whose parents the sandbox lacks. */
  shallow: string[];
  /** Changes with any branch or tag. */
  digest: string;
}

export interface Refs {
  /** The one that is checked out. */
  branch: string;
  follows: string | null;
  /** Lines of an id and a full name: those of the checkout, and those that `origin` lists. */
  local: string;
  remote: string;
}

export interface Beginning {
  start: string;
  base: Branch | null;
  /** The branch that the root run began on. */
  began: string | null;
  /** Where the remote has that branch. */
  pushed?: string;
  tags: Tag[];
}

/** The base branch always begins where `origin` has it, so that `git diff main` shows the work so far. */
export function refsOf({ start, base, began, pushed, tags }: Beginning): Refs {
  const isOwn = began !== null && !clash(began, base?.name);
  const unnamed = clash('work', base?.name) ? 'runtree-work' : 'work';
  const branch =
    began !== null && (isOwn || (began === base?.name && start === base.commit)) ? began : unnamed;
  const own = isOwn && pushed ? { name: began, commit: pushed } : undefined;
  const branches = [base, own].flatMap((each) => each ?? []);

  const ofTags = tags.map(({ name, id }) => `${id} refs/tags/${name}\n`);
  const under = (folder: string, listed: Branch[]): string[] =>
    listed.map(({ name, commit }) => `${commit} refs/${folder}/${name}\n`);
  return {
    branch,
    follows: isOwn ? (own?.name ?? null) : (base?.name ?? null),
    local: [
      PACKED_REFS_HEADER,
      ...under('heads', base ? [base] : []),
      ...under('remotes/origin', branches),
      ...ofTags,
    ].join(''),
    remote: [
      ...(base ? [`@refs/heads/${base.name} HEAD\n`] : []),
      ...under('heads', branches),
      ...ofTags,
    ].join(''),
  };
}

/** Git cannot have both `a` and `a/b`. */
function clash(one: string, other: string | undefined): boolean {
  return other !== undefined && (`${one}/`.startsWith(`${other}/`) || other.startsWith(`${one}/`));
}
