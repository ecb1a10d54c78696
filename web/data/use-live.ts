import { useEffect, useState } from 'react';
import { useEventListener } from 'usehooks-ts';
import { listen } from './change-stream';
import { queryClient } from './query-client';
import { refresh } from './refresh';

/** Keeps every read fresh, and returns whether it is connected. A hidden tab stops listening, since it may be frozen. */
export function useLive(): boolean {
  const [isConnected, setConnected] = useState(true);
  const [isVisible, setVisible] = useState(!document.hidden);

  useEventListener(
    'visibilitychange',
    () => {
      setVisible(!document.hidden);
      if (!document.hidden) refresh({ everything: true, runs: [] });
    },
    { current: document },
  );

  useEffect(() => {
    if (!isVisible) return;
    return listen((update) => {
      setConnected(update !== 'lost');
      if (update !== 'lost') refresh(update);
      // A stream cannot say why it was refused, and the reason may be that the session has ended.
      else void queryClient.invalidateQueries({ queryKey: ['me'] }, { cancelRefetch: false });
    });
  }, [isVisible]);

  return isConnected;
}
