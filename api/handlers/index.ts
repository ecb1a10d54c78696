import type { routes } from '../routes';
import { artifactHandlers } from './artifacts';
import { batchHandlers } from './batches';
import { batchItemHandlers } from './batch-items';
import { channelHandlers } from './channels';
import { githubAppHandlers } from './github-apps';
import { handoverHandlers } from './handover';
import { installHandlers } from './install';
import { messageHandlers } from './messages';
import { organisationHandlers } from './organisations';
import { peopleHandlers } from './people';
import { projectHandlers } from './projects';
import { reviewHandlers } from './review';
import { receiptHandlers } from './receipts';
import { runHandlers } from './runs';
import { sharedHandlers } from './shared';
import { shellHandlers } from './shells';
import { signOnHandlers } from './sign-on';
import { taskHandlers } from './tasks';
import { todayHandlers } from './today';
import { traceHandlers } from './traces';
import { triggerHandlers } from './triggers';
import { workflowHandlers } from './workflows';
import type { Handlers } from './handler';

export const handlers: Handlers<typeof routes> = {
  ...projectHandlers,
  ...taskHandlers,
  ...workflowHandlers,
  ...handoverHandlers,
  ...runHandlers,
  ...batchHandlers,
  ...batchItemHandlers,
  ...todayHandlers,
  ...messageHandlers,
  ...receiptHandlers,
  ...reviewHandlers,
  ...artifactHandlers,
  ...shellHandlers,
  ...peopleHandlers,
  ...signOnHandlers,
  ...organisationHandlers,
  ...sharedHandlers,
  ...traceHandlers,
  ...triggerHandlers,
  ...channelHandlers,
  ...githubAppHandlers,
  ...installHandlers,
};
