import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Failure } from '../../domain/failure';
import { capitalize } from '../format';
import { Notice } from '../ui/notice';

/** The settings page on which a failure is mended. */
const MENDED_IN: Record<string, string | undefined> = {
  auth: 'secrets',
  secret_missing: 'secrets',
  secret_unreadable: 'secrets',
  repo_auth: 'projects',
  repo_unreachable: 'projects',
  branch_missing: 'projects',
  image_unusable: 'projects',
};

export function FailureNotice({ failure: { code, message } }: { failure: Failure }): ReactNode {
  const page = MENDED_IN[code];
  return (
    <Notice tone="failed">
      <strong className="font-semibold text-failed">{capitalize(code.replaceAll('_', ' '))}.</strong>{' '}
      {message.split('`').map((part, index) =>
        index % 2 === 0 ? (
          part
        ) : (
          <code key={index} className="font-mono text-xs">
            {part}
          </code>
        ),
      )}{' '}
      {page && (
        <Link to={`/settings/${page}`} className="link underline">
          Open the {page}
        </Link>
      )}
    </Notice>
  );
}
