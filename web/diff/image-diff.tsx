import { type ReactNode, useState } from 'react';
import { api } from '../data/api';
import { SIDES } from './lines';
import type { FileChange } from './patch';
import { fileQuery, type ShownDiff } from './shown-diff';

const CAPTIONS = { old: 'Before', new: 'After' };

export function isImage({ path, notes, hunks }: FileChange): boolean {
  const hasNewContent = notes.includes('binary') || hunks.length > 0;
  return (
    hasNewContent && !notes.includes('symlink') && /\.(png|jpe?g|gif|webp|avif|bmp|ico|svg)$/i.test(path)
  );
}

export function ImageDiff({ diff, file }: { diff: ShownDiff; file: FileChange }): ReactNode {
  return (
    <div className="grid gap-3 border-t p-3 @md:grid-cols-2">
      {SIDES.filter((side) => file.paths[side]).map((side) => (
        <Figure
          key={side}
          caption={CAPTIONS[side]}
          name={file.path}
          url={api.urlOf('GET /runs/:id/file', diff.runId, fileQuery(diff, file, side))}
        />
      ))}
    </div>
  );
}

/** Only ever an `img`, in which an SVG runs no script. */
function Figure({ caption, name, url }: Record<'caption' | 'name' | 'url', string>): ReactNode {
  const [size, setSize] = useState<string>();
  const [hasFailed, setHasFailed] = useState(false);
  return (
    <figure className="min-w-0 space-y-1 text-xs text-muted">
      <figcaption>
        {caption}
        {size && ` · ${size}`}
      </figcaption>
      {hasFailed ? (
        <p>It cannot be shown. It may be too large, in Git LFS, or no image.</p>
      ) : (
        <img
          src={url}
          alt={`${caption}: ${name}`}
          loading="lazy"
          onLoad={({ currentTarget: image }) => setSize(`${image.naturalWidth} × ${image.naturalHeight}`)}
          onError={() => setHasFailed(true)}
          className="max-h-96 max-w-full border bg-[repeating-conic-gradient(#ddd_0_25%,#fff_0_50%)] bg-size-[16px_16px]"
        />
      )}
    </figure>
  );
}
