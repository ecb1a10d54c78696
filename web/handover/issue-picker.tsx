import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { useController } from 'react-hook-form';
import { useDebounceValue } from 'usehooks-ts';
import { counted } from '../../domain/common/text';
import type { IssueSummary } from '../../domain/forge/forge';
import { api } from '../data/api';
import { readAll, withoutBlanks } from '../data/queries';
import { FieldRow } from '../forms/fields';
import { RefusalNotice } from '../next-steps/refusal-notice';
import { Button } from '../ui/button';
import { Tag } from '../ui/tag';

const TYPING_PAUSE_MS = 400;

/** Ticked issues stay in the list while the filters change. */
export function IssuePicker({ projectId }: { projectId: string }): ReactNode {
  const { value: ticked, onChange } = useController<{ issues: IssueSummary[] }, 'issues'>({
    name: 'issues',
  }).field;
  const [typed, setTyped] = useState({ label: '', search: '' });
  const [label] = useDebounceValue(typed.label.trim(), TYPING_PAUSE_MS);
  const [search] = useDebounceValue(typed.search.trim(), TYPING_PAUSE_MS);
  const { data, error, isPlaceholderData } = useQuery({
    ...readAll(['fixed', 'issues', projectId, { label, search }], () =>
      api.call('GET /projects/:id/issues', projectId, withoutBlanks({ label, search })),
    ),
    gcTime: 0,
    placeholderData: keepPreviousData,
  });

  const found = data ?? [];
  const has = (issues: IssueSummary[], { number }: IssueSummary): boolean =>
    issues.some((each) => each.number === number);
  const unticked = found.filter((issue) => !has(ticked, issue));
  const shown = [...found, ...ticked.filter((issue) => !has(found, issue))];
  const isStale = isPlaceholderData || typed.label.trim() !== label || typed.search.trim() !== search;
  const filter = (name: keyof typeof typed, title: string, placeholder: string): ReactNode => (
    <label className="flex min-w-0 flex-col gap-1 font-medium">
      {title}
      <input
        type="search"
        autoCapitalize="off"
        className="control font-normal"
        placeholder={placeholder}
        value={typed[name]}
        onChange={({ target }) => setTyped({ ...typed, [name]: target.value })}
        // Enter would start the batch.
        onKeyDown={(event) => event.key === 'Enter' && event.preventDefault()}
      />
    </label>
  );

  return (
    <div className="space-y-2">
      <FieldRow>
        {filter('label', 'Label', 'Such as ready')}
        {filter('search', 'Search', 'Words, or #123')}
      </FieldRow>
      {error && <RefusalNotice error={error} tone="waiting" />}
      <ul
        aria-label="Open issues"
        className="max-h-64 divide-y overflow-y-auto rounded-lg border empty:hidden"
      >
        {shown.map((issue) => (
          <li key={issue.number}>
            <label className="flex items-center gap-2 px-3 py-2 hover:bg-hover">
              <input
                type="checkbox"
                className="shrink-0 accent-primary"
                checked={has(ticked, issue)}
                onChange={({ target }) =>
                  onChange(
                    target.checked
                      ? [...ticked, issue]
                      : ticked.filter(({ number }) => number !== issue.number),
                  )
                }
              />
              <span className="min-w-0 flex-1 wrap-anywhere">
                <span className="text-muted">#{issue.number}</span> {issue.title}
              </span>
              <span className="flex gap-1 max-sm:hidden">
                {issue.labels.slice(0, 2).map((name) => (
                  <Tag key={name}>{name}</Tag>
                ))}
              </span>
            </label>
          </li>
        ))}
      </ul>
      <div className="flex items-center gap-1">
        <p role="status" className="flex-1 text-xs text-muted">
          {!error && !data
            ? 'Reading the issues…'
            : shown.length > 0
              ? `${counted(ticked.length, 'issue')} ticked`
              : !error && 'No open issue matches.'}
        </p>
        {ticked.length > 0 && (
          <Button tone="quiet" onClick={() => onChange([])}>
            Clear
          </Button>
        )}
        {unticked.length > 0 && (
          <Button tone="quiet" disabled={isStale} onClick={() => onChange([...ticked, ...unticked])}>
            Tick all {found.length}
          </Button>
        )}
      </div>
    </div>
  );
}
