import { Pencil, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { DialogButton } from '../ui/dialog';

interface Props {
  label: string;
  isNew: boolean;
  wide?: boolean;
  children: (close: () => void) => ReactNode;
}

/** A labelled button that adds a setting, or a small one that edits it. */
export function EditDialog({ label, isNew, ...dialog }: Props): ReactNode {
  return (
    <DialogButton
      title={label}
      button={isNew ? { icon: Plus, children: label } : { tone: 'quiet', icon: Pencil, title: label }}
      {...dialog}
    />
  );
}
