import type { ReactNode } from 'react';
import { webhooksInWords, needsPasting } from '../../domain/trigger/git';
import type { Trigger } from '../../domain/trigger/trigger';
import { useProjects } from '../data/use-projects';
import { Notice } from '../ui/notice';

/** How the events of a git trigger's projects reach it. */
export function WebhookNotices({ trigger: { webhooks } }: { trigger: Trigger }): ReactNode {
  const { labelOf } = useProjects();
  return (
    webhooks && (
      <Notice tone={needsPasting(webhooks) ? 'waiting' : 'info'}>
        {webhooksInWords(webhooks, labelOf).map((line) => (
          <p key={line}>{line}</p>
        ))}
      </Notice>
    )
  );
}
