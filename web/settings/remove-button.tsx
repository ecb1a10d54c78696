import { Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { remove } from '../data/http';
import { ConfirmButton } from '../ui/confirm-button';

export function RemoveButton({
  name,
  path,
  children,
}: {
  name: string;
  path: string;
  children: string;
}): ReactNode {
  return (
    <ConfirmButton
      button={{ tone: 'quiet', icon: Trash2, title: `Remove ${name}` }}
      question={`Remove ${name}?`}
      confirmation="Remove"
      action={() => remove(path)}
    >
      {children}
    </ConfirmButton>
  );
}
