import { useQuery } from '@tanstack/react-query';
import clsx from 'clsx';
import { Bot, File, ShieldCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import { type ArtifactList, viewOf } from '../../domain/artifact/artifact';
import { formatBytes } from '../../domain/common/text';
import type { Run } from '../../domain/run/run';
import { Notice } from '../ui/notice';
import { FirstFew } from './first-few';
import { isMedium, Media } from './media';
import { artifactsQuery, artifactUrl, hasArtifacts } from './queries';
import { TestTable } from './test-table';

const SOURCES = {
  gate: { icon: ShieldCheck, text: 'From a gate that Runtree ran' },
  agent: { icon: Bot, text: "The agent's own claim" },
};

interface Props {
  run: Run;
  /** Names the run, among others. Its artifacts are then shown in brief. */
  title?: string;
}

/** Shows nothing for a run that left none. */
export function RunArtifacts({ run, title }: Props): ReactNode {
  const { data: list, error } = useQuery(artifactsQuery(run));
  if (error && !list) return <Notice tone="waiting">The artifacts could not be read. {error.message}</Notice>;
  if (!hasArtifacts(list)) return null;

  const { icon: Icon, text } = SOURCES[list.source];
  const brief = title !== undefined;
  const heading = brief ? `Artifacts of ${title}` : 'Artifacts';
  return (
    <section
      aria-label={heading}
      className={clsx('card @container min-w-0', list.source === 'agent' && 'border-dashed border-edge')}
    >
      <div className="flex flex-wrap items-center justify-between gap-x-3 px-3 pt-2.5">
        <h2 className="font-semibold wrap-anywhere">{heading}</h2>
        <p className="flex items-center gap-1 text-xs text-muted">
          <Icon size={14} />
          {text}
        </p>
      </div>
      <div className="space-y-3 p-3">
        {list.notices.map((notice) => (
          <Notice key={notice} tone="waiting">
            {notice}
          </Notice>
        ))}
        {list.items.some(({ mediaType }) => mediaType === 'application/xml') && (
          <TestTable run={run} brief={brief} />
        )}
        <Media list={list} count={brief ? 4 : 12} />
        <Files list={list} count={brief ? 3 : 20} />
      </div>
    </section>
  );
}

function Files({ list: { runId, items }, count }: { list: ArtifactList; count: number }): ReactNode {
  return (
    <FirstFew items={items.filter((each) => !isMedium(each))} count={count} noun="files">
      {(shown) => (
        <ul aria-label="Files">
          {shown.map((file) => (
            <li key={file.name} className="flex items-start gap-1.5 text-xs leading-6">
              <File size={14} className="mt-1.25 shrink-0 text-muted" />
              <a
                href={artifactUrl(runId, file.name)}
                {...(viewOf(file) ? { target: '_blank', rel: 'noreferrer' } : { download: true })}
                className="min-w-0 font-mono wrap-anywhere link"
              >
                {file.name}
              </a>
              <span className="shrink-0 text-muted tabular-nums">{formatBytes(file.size)}</span>
            </li>
          ))}
        </ul>
      )}
    </FirstFew>
  );
}
