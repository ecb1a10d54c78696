import { ProjectShellInput, ShellBytes, ShellInput } from '../../domain/shell/shell';
import { STARTS_RUN } from './runs';
import type { RouteTable } from './spec';

export const shellRoutes = {
  'POST /projects/:id/shells': {
    action: 'Open a shell on a project',
    body: ProjectShellInput,
    ...STARTS_RUN,
  },
  'POST /runs/:id/shells': { action: "Open a shell at a run's commit", body: ShellInput, ...STARTS_RUN },
  'POST /runs/:id/attach': {
    action: 'Attach to a shell',
    summary: 'Receive the bytes of your own shell, in base64. Closing the stream ends the shell',
    answer: 'text/event-stream',
  },
  'POST /runs/:id/input': {
    action: 'Send bytes to your own shell',
    role: 'member',
    body: ShellBytes,
    changesNothing: true,
  },
} satisfies RouteTable;
