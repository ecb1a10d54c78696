import { ExternalLink } from 'lucide-react';
import type { ReactNode } from 'react';
import { SLACK_MANIFEST } from '../../domain/channel/slack-app';
import { LinkButton } from '../ui/button';
import { Notice } from '../ui/notice';

export function SlackAppSetup(): ReactNode {
  return (
    <Notice tone="info">
      <p>
        Create the app from Runtree&apos;s manifest, install it in your Slack workspace, and paste its two
        tokens here. Runtree needs no public address.
      </p>
      <LinkButton
        to={SLACK_MANIFEST.createUrl}
        target="_blank"
        rel="noreferrer"
        icon={ExternalLink}
        className="mt-2"
      >
        Create the app in Slack
      </LinkButton>
    </Notice>
  );
}
