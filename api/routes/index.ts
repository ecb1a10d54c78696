// What each route takes and answers. The client is typed from these tables, so they import only from domain/.
import { artifactRoutes } from './artifacts';
import { batchRoutes } from './batches';
import { batchItemRoutes } from './batch-items';
import { channelRoutes } from './channels';
import { githubAppRoutes } from './github-apps';
import { handoverRoutes } from './handover';
import { installRoutes } from './install';
import { messageRoutes } from './messages';
import { organisationRoutes } from './organisations';
import { peopleRoutes } from './people';
import { projectRoutes } from './projects';
import { reviewRoutes } from './review';
import { receiptRoutes } from './receipts';
import { runRoutes } from './runs';
import { sharedRoutes } from './shared';
import { shellRoutes } from './shells';
import { signOnRoutes } from './sign-on';
import { taskRoutes } from './tasks';
import { todayRoutes } from './today';
import { traceRoutes } from './traces';
import { triggerRoutes } from './triggers';
import { workflowRoutes } from './workflows';

// Named, since the type that TypeScript would infer is too long for it to write into the client's declarations.
type AllRoutes = typeof projectRoutes &
  typeof taskRoutes &
  typeof workflowRoutes &
  typeof handoverRoutes &
  typeof runRoutes &
  typeof batchRoutes &
  typeof batchItemRoutes &
  typeof todayRoutes &
  typeof messageRoutes &
  typeof receiptRoutes &
  typeof reviewRoutes &
  typeof artifactRoutes &
  typeof shellRoutes &
  typeof peopleRoutes &
  typeof signOnRoutes &
  typeof organisationRoutes &
  typeof sharedRoutes &
  typeof traceRoutes &
  typeof triggerRoutes &
  typeof channelRoutes &
  typeof githubAppRoutes &
  typeof installRoutes;

export const routes: AllRoutes = {
  ...projectRoutes,
  ...taskRoutes,
  ...workflowRoutes,
  ...handoverRoutes,
  ...runRoutes,
  ...batchRoutes,
  ...batchItemRoutes,
  ...todayRoutes,
  ...messageRoutes,
  ...receiptRoutes,
  ...reviewRoutes,
  ...artifactRoutes,
  ...shellRoutes,
  ...peopleRoutes,
  ...signOnRoutes,
  ...organisationRoutes,
  ...sharedRoutes,
  ...traceRoutes,
  ...triggerRoutes,
  ...channelRoutes,
  ...githubAppRoutes,
  ...installRoutes,
};
