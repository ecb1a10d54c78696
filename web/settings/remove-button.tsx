import { Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Signature } from '../../client/types';
import { api } from '../data/api';
import { ConfirmButton } from '../ui/confirm-button';

interface Props {
  name: string;
  route: Extract<Signature, `DELETE /${string}/:${string}`>;
  /** The route's parameter. */
  id: string;
  children: string;
}

export function RemoveButton({ name, route, id, children }: Props): ReactNode {
  return (
    <ConfirmButton
      button={{ tone: 'quiet', icon: Trash2, title: `Remove ${name}` }}
      question={`Remove ${name}?`}
      confirmation="Remove"
      action={() => api.call(route, id)}
    >
      {children}
    </ConfirmButton>
  );
}
