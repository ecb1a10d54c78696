import { projectRoutes } from './projects';
import { runRoutes } from './runs';
import { taskRoutes } from './tasks';
import { workspaceRoutes } from './workspace';

export const API_PREFIX = '/api/v1';

export const routes = [...projectRoutes, ...taskRoutes, ...runRoutes, ...workspaceRoutes];
