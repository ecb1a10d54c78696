import clsx from 'clsx';
import type { ReactNode } from 'react';
import { type Artifact, type ArtifactList, viewOf } from '../../domain/artifact/artifact';
import { Tag } from '../ui/tag';
import { FirstFew } from './first-few';
import { artifactUrl } from './queries';

const FRAME = 'max-h-96 max-w-full rounded-md border bg-sunken';

/** The images and videos. A proof's stand beside those of the same name that the old code gave. */
export function Media({ list, count }: { list: ArtifactList; count: number }): ReactNode {
  const [after, before] = [mediaOf(list), mediaOf(list.before)];
  const pairs = [...new Set([...after.keys(), ...before.keys()])]
    .map((name) => ({ name, old: before.get(name), now: after.get(name) }))
    .map((pair) => ({
      ...pair,
      differs: Boolean(pair.old && pair.now && pair.old.sha256 !== pair.now.sha256),
    }))
    .sort((a, b) => Number(b.differs) - Number(a.differs));
  return (
    <FirstFew items={pairs} count={count} noun="images and videos">
      {(shown) => (
        <div className="grid gap-3 @md:grid-cols-2 @4xl:grid-cols-4">
          {shown.map(({ name, old, now, differs }) => (
            <figure key={name} className={clsx('min-w-0 space-y-1', differs && 'col-span-full')}>
              <figcaption className="flex flex-wrap items-center gap-x-2 font-mono text-xs wrap-anywhere">
                {name}
                {old && !differs && <Tag>{now ? 'As before' : 'Only before'}</Tag>}
              </figcaption>
              {differs ? (
                <div className="grid gap-3 @md:grid-cols-2">
                  <Medium file={old} label="Before" />
                  <Medium file={now} label="After" />
                </div>
              ) : (
                <Medium file={now ?? old} />
              )}
            </figure>
          ))}
        </div>
      )}
    </FirstFew>
  );
}

type File = Artifact & { url: string };

export function isMedium(artifact: Artifact): boolean {
  return viewOf(artifact) === 'image' || viewOf(artifact) === 'video';
}

function mediaOf(list: ArtifactList['before']): Map<string, File> {
  return new Map(
    list?.items
      .filter(isMedium)
      .map((each) => [each.name, { ...each, url: artifactUrl(list.runId, each.name) }]),
  );
}

function Medium({ file, label }: { file?: File; label?: string }): ReactNode {
  if (!file) return null;
  const name = label ? `${label}: ${file.name}` : file.name;
  return (
    <div className="min-w-0 space-y-1">
      {label && <p className="text-xs font-medium text-muted">{label}</p>}
      {viewOf(file) === 'video' ? (
        <video src={file.url} aria-label={name} controls playsInline preload="metadata" className={FRAME} />
      ) : (
        <a href={file.url} target="_blank" rel="noreferrer" className="block w-fit max-w-full">
          <img src={file.url} alt={name} loading="lazy" className={FRAME} />
        </a>
      )}
    </div>
  );
}
