import { type ReactNode, useLayoutEffect } from 'react';
import { Outlet } from 'react-router';
import { useTheme } from './theme-button';

export function Root(): ReactNode {
  const [theme] = useTheme();
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
  }, [theme]);
  return <Outlet />;
}
