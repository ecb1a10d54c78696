import { profileRoutes } from './profiles';
import { projectRoutes } from './projects';
import { runRoutes } from './runs';
import { taskRoutes } from './tasks';
import { viewerRoutes } from './viewer';
import { workflowRoutes } from './workflows';
import { workspaceRoutes } from './workspace';

export const API_PREFIX = '/api/v1';

export const routes = [
  ...projectRoutes,
  ...profileRoutes,
  ...taskRoutes,
  ...workflowRoutes,
  ...runRoutes,
  ...workspaceRoutes,
  ...viewerRoutes,
];
