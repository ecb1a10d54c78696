import { Layers } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Work } from '../../domain/today/today';
import { LandItems } from '../batch/land-items';
import { PullRequestButton } from './actions';
import { WorkRow } from './work-row';

/** The items that a batch offers, and those that are in its open pull requests. */
export function ReadyBatch({ batch, rows }: { batch: NonNullable<Work['batch']>; rows: Work[] }): ReactNode {
  const published = rows.filter(({ state }) => state === 'pull_request');
  const pullRequests = new Map(
    published.flatMap(({ pullRequest }) => (pullRequest ? [[pullRequest.url, pullRequest] as const] : [])),
  );
  return (
    <article aria-label={batch.title} className="divide-y card shadow-xs">
      <header className="flex min-h-12 flex-wrap items-center gap-2.5 px-3 py-1.5 md:px-4">
        <Layers size={16} className="shrink-0 text-muted" />
        <h3 className="min-w-0 flex-1 basis-32 font-semibold wrap-anywhere">
          <Link to={`/runs/${batch.id}`} className="hover:underline">
            {batch.title}
          </Link>
        </h3>
        {[...pullRequests.values()].map((pullRequest) => (
          <PullRequestButton key={pullRequest.url} {...pullRequest} />
        ))}
      </header>
      {published.length > 0 && (
        <ul className="divide-y">
          {published.map((work) => (
            <WorkRow key={work.id} work={work} />
          ))}
        </ul>
      )}
      {published.length < rows.length && <LandItems batchId={batch.id} />}
    </article>
  );
}
