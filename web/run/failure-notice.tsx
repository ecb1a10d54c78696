import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { FailureCode } from '../../domain/run/failure';
import type { Run } from '../../domain/run/run';
import { capitalize } from '../format';
import { Notice } from '../ui/notice';

/** The settings page on which each failure can be fixed. */
const PAGE_WITH_FIX: Partial<Record<FailureCode, string>> = {
  auth: 'secrets',
  secret_missing: 'secrets',
  secret_unreadable: 'secrets',
  repo_auth: 'projects',
  repo_unreachable: 'projects',
  branch_missing: 'projects',
  publish_failed: 'projects',
  forge_error: 'projects',
  image_unusable: 'projects',
  setup_failed: 'projects',
  service_failed: 'projects',
  model_unpriced: 'profiles',
};

export function FailureNotice({
  run: { failure, continuedInRunId },
  children,
}: {
  run: Run;
  children?: ReactNode;
}): ReactNode {
  if (!failure) return null;
  const { code, message } = failure;
  const page = PAGE_WITH_FIX[code];
  return (
    <Notice tone="failed">
      <strong className="font-semibold text-failed">
        {capitalize(code.replaceAll('_', ' ').replace(/^ci /, 'CI '))}.
      </strong>{' '}
      {message.split('`').map((part, index) =>
        index % 2 === 0 ? (
          part
        ) : (
          <code key={index} className="font-mono text-xs">
            {part}
          </code>
        ),
      )}{' '}
      <span className="inline-flex flex-wrap gap-x-3 *:text-accent *:underline *:underline-offset-2">
        {page && <Link to={`/settings/${page}`}>Open the {page}</Link>}
        {continuedInRunId ? (
          <Link to={`/runs/${continuedInRunId}`}>Open the attempt that took over</Link>
        ) : (
          children
        )}
      </span>
    </Notice>
  );
}
