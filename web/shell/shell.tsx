import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useEffect } from 'react';
import { Navigate, Outlet, useLocation } from 'react-router';
import { hasStatus, pinWorkspace } from '../data/api';
import { queries } from '../data/queries';
import { useLive } from '../data/use-live';
import { StepDialogs } from '../next-steps/step-dialogs';
import { WorkspaceMenu } from '../people/workspace-menu';
import { DialogHost } from '../ui/dialog';
import { Loaded } from '../ui/states';
import { useAskBeforeLeaving } from '../ui/unsaved';
import { HealthBanner, ReconnectingBanner } from './banners';
import { Navigation } from './navigation';
import { SessionBanner } from './session-banner';

export function Shell(): ReactNode {
  const me = useQuery(queries.me());
  const projects = useQuery(queries.projects());
  const isConnected = useLive();
  const { pathname, search } = useLocation();
  const workspace = me.data?.workspace.name;
  useEffect(() => {
    if (workspace) pinWorkspace(workspace);
  }, [workspace]);
  useAskBeforeLeaving();

  if (!me.data && hasStatus(me.error, 401)) {
    return <Navigate to="/sign-in" state={pathname + search} replace />;
  }
  return (
    <div className="flex h-dvh max-md:flex-col">
      <a href="#main" className="fixed -top-12 left-2 z-50 card px-3 py-2 focus:top-2">
        Skip to the content
      </a>
      <Navigation />
      <div className="flex min-h-0 min-w-0 flex-1 flex-col">
        <WorkspaceMenu className="border-b bg-sunken text-xs gutter md:hidden" />
        <SessionBanner />
        {isConnected ? <HealthBanner /> : <ReconnectingBanner />}
        <main
          id="main"
          tabIndex={-1}
          className="relative flex min-h-0 flex-1 flex-col overflow-y-auto outline-none"
        >
          <Loaded query={me}>
            {() => (
              <Loaded query={projects}>
                {() => (
                  <StepDialogs>
                    <DialogHost>
                      <Outlet />
                    </DialogHost>
                  </StepDialogs>
                )}
              </Loaded>
            )}
          </Loaded>
        </main>
      </div>
    </div>
  );
}
