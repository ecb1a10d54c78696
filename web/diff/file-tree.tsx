import { Check, Folder, MessageSquare } from 'lucide-react';
import type { ReactNode } from 'react';
import { counted } from '../../domain/common/text';
import { ChangeCount } from './change-count';
import type { FileChange } from './patch';
import { VisibleText } from './visible-text';

export interface TreeFile {
  file: FileChange;
  /** Of the element that shows its diff. */
  id: string;
  isViewed: boolean;
  comments: number;
}

/** `depth` is how many folders of the files' paths are above this list. */
export function FileTree({ files, depth = 0 }: { files: TreeFile[]; depth?: number }): ReactNode {
  const byFolder = Map.groupBy(files, (each) => foldersOf(each)[depth] ?? each);
  return (
    <ul className={depth > 0 ? 'ml-2.5 border-l pl-1' : undefined}>
      {[...byFolder].map(([key, inside]) =>
        typeof key === 'string' ? (
          <TreeFolder key={`/${key}`} files={inside} depth={depth} />
        ) : (
          <TreeLeaf key={key.id} {...key} />
        ),
      )}
    </ul>
  );
}

const ROW = 'flex items-center gap-1.5 rounded px-1 py-0.5 hover:bg-hover max-md:py-2';

/** A folder that holds only another shares its row. */
function TreeFolder({ files, depth }: { files: TreeFile[]; depth: number }): ReactNode {
  const [first = [], ...others] = files.map(foldersOf);
  const parting = first.findIndex((name, level) => others.some((folders) => folders[level] !== name));
  const end = parting < 0 ? first.length : parting;
  const name = first.slice(depth, end).join('/');
  return (
    <li>
      <details open>
        <summary title={name} className={`${ROW} text-muted`}>
          <Folder size={13} className="shrink-0" />
          <span className="truncate">
            <VisibleText text={name} />
          </span>
        </summary>
        <FileTree files={files} depth={end} />
      </details>
    </li>
  );
}

function TreeLeaf({
  file: { path, hunks, additions, deletions },
  id,
  isViewed,
  comments,
}: TreeFile): ReactNode {
  return (
    <li>
      <a
        href={`#${id}`}
        title={path}
        onClick={(event) => {
          // The router would take the address's new hash for a new page.
          event.preventDefault();
          const card = document.getElementById(id);
          const header = card?.querySelector('button');
          if (header?.ariaExpanded === 'false') header.click();
          header?.focus({ preventScroll: true });
          requestAnimationFrame(() => card?.scrollIntoView());
        }}
        className={ROW}
      >
        <span className="mr-auto truncate">
          <VisibleText text={path.slice(path.lastIndexOf('/') + 1)} />
        </span>
        {comments > 0 && (
          <MessageSquare
            size={12}
            role="img"
            aria-label={counted(comments, 'comment')}
            className="shrink-0 text-accent"
          />
        )}
        {isViewed && <Check size={13} role="img" aria-label="Viewed" className="shrink-0 text-succeeded" />}
        {!isViewed && hunks.length > 0 && <ChangeCount additions={additions} deletions={deletions} />}
      </a>
    </li>
  );
}

function foldersOf({ file }: TreeFile): string[] {
  return file.path.split('/').slice(0, -1);
}
