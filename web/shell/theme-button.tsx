import { Monitor, Moon, Sun } from 'lucide-react';
import type { ReactNode } from 'react';
import { useLocalStorage } from 'usehooks-ts';
import { Button } from '../ui/button';

const THEMES = {
  system: { icon: Monitor, next: 'light' },
  light: { icon: Sun, next: 'dark' },
  dark: { icon: Moon, next: 'system' },
} as const;
type Theme = keyof typeof THEMES;

export function useTheme(): ReturnType<typeof useLocalStorage<Theme>> {
  return useLocalStorage<Theme>('theme', 'system');
}

export function ThemeButton(): ReactNode {
  const [theme, setTheme] = useTheme();
  const { icon, next } = THEMES[theme];
  return <Button tone="quiet" icon={icon} title={`Theme: ${theme}`} onClick={() => setTheme(next)} />;
}
