import { useQuery } from '@tanstack/react-query';
import { TriangleAlert } from 'lucide-react';
import { type ReactNode, useEffect } from 'react';
import { Link, useLocation, useNavigate } from 'react-router';
import { hasStatus } from '../data/api';
import { queries } from '../data/queries';
import { leaveWorkspace } from '../people/workspace-menu';
import { pageHasUnsavedInput } from '../ui/unsaved';
import { useMe } from '../ui/use-may';
import { Banner } from './banners';

/** Follows the session when it ends or moves to another workspace. A tab with unsaved input stays, and says so. */
export function SessionBanner(): ReactNode {
  const navigate = useNavigate();
  const { pathname, search } = useLocation();
  const session = useQuery(queries.session());
  const shown = useMe()?.workspace;
  const current = session.data?.workspace;
  const hasEnded = hasStatus(session.error, 401);
  const hasMoved = Boolean(shown && current && current.id !== shown.id);

  useEffect(() => {
    if (hasEnded && !pageHasUnsavedInput()) {
      void navigate('/sign-in', { state: pathname + search, replace: true });
    }
  }, [hasEnded, navigate, pathname, search]);
  useEffect(() => {
    if (hasMoved && !pageHasUnsavedInput()) leaveWorkspace();
    // Again on each new page, since its download links would reach the session's workspace and not this tab's.
  }, [hasMoved, pathname]);

  if (hasEnded) {
    return (
      <Banner icon={TriangleAlert}>
        You are signed out. To keep what you typed, sign in from another tab.
      </Banner>
    );
  }
  return (
    hasMoved && (
      <Banner icon={TriangleAlert}>
        <p>
          This tab stays in {shown?.name} so that you can save what you typed. It no longer updates by itself.{' '}
          <Link to="/today" reloadDocument className="link underline">
            Go to {current?.name}
          </Link>
        </p>
      </Banner>
    )
  );
}
