import type { ReactNode } from 'react';
import { Notice } from '../ui/notice';
import { VisibleText } from './visible-text';

export function CiNotice({ paths }: { paths: string[] | undefined }): ReactNode {
  if (!paths) return null;
  return (
    <Notice tone="waiting">
      <strong className="font-semibold">This changes the CI's own files.</strong> Once pushed, they run with
      the CI's secrets.
      <ul className="mt-1 font-mono text-xs">
        {paths.map((path) => (
          <li key={path}>
            <VisibleText text={path} />
          </li>
        ))}
      </ul>
    </Notice>
  );
}
