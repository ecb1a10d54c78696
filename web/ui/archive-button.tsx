import { Archive, ArchiveRestore } from 'lucide-react';
import type { ReactNode } from 'react';
import { api } from '../data/api';
import { ActionButton } from './action-button';

interface Props {
  of: 'tasks' | 'projects';
  id: string;
  isArchived: boolean;
}

export function ArchiveButton({ of, id, isArchived }: Props): ReactNode {
  return (
    <ActionButton
      tone="quiet"
      icon={isArchived ? ArchiveRestore : Archive}
      title={isArchived ? 'Unarchive' : 'Archive'}
      action={() => api.call(`POST /${of}/:id/${isArchived ? 'unarchive' : 'archive'}`, id)}
    />
  );
}
