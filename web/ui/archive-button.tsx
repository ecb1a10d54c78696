import { Archive, ArchiveRestore } from 'lucide-react';
import type { ReactNode } from 'react';
import { post } from '../data/http';
import { ActionButton } from './action-button';

export function ArchiveButton({ path, isArchived }: { path: string; isArchived: boolean }): ReactNode {
  return (
    <ActionButton
      tone="quiet"
      icon={isArchived ? ArchiveRestore : Archive}
      title={isArchived ? 'Unarchive' : 'Archive'}
      action={() => post(`${path}/${isArchived ? 'unarchive' : 'archive'}`)}
    />
  );
}
