import { LockOpen } from 'lucide-react';
import type { ReactNode } from 'react';
import { type Consent, itemsOf, WHAT_CONSENT_MEANS } from '../../domain/environment/consent';
import { api } from '../data/api';
import { useProjects } from '../data/use-projects';
import { capitalize } from '../format';
import { ConfirmButton } from '../ui/confirm-button';

/** Consents to exactly what it lists, whatever the repository's files have come to say since. */
export function ConsentButton({
  projectId,
  secrets,
  hosts,
  images,
}: { projectId: string } & Consent): ReactNode {
  const { nameOf } = useProjects();
  const given = { secrets, hosts, images };
  return (
    <ConfirmButton
      needs="admin"
      button={{ icon: LockOpen, children: 'Review and allow' }}
      question={`Allow these for ${nameOf(projectId)}?`}
      confirmation="Allow"
      action={() => api.call('POST /projects/:id/consent', projectId, given)}
    >
      <ul className="mb-3 list-disc pl-5 wrap-anywhere text-ink">
        {itemsOf(given).map((item) => (
          <li key={item}>{capitalize(item)}</li>
        ))}
      </ul>
      {WHAT_CONSENT_MEANS}
    </ConfirmButton>
  );
}
