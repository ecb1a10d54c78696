import { existsSync, watch } from 'node:fs';
import { request } from 'node:http';
import { GATEWAY_SOCKET, HANDED_OVER, WORK } from '../layout';
import { unlessItThrows } from './unless-it-throws';

/** The kernel gives each user only so many watchers, and all sandboxes have the same user. */
const LOOK_EVERY_MS = 200;

/** A warm sandbox waits here for a run. */
export async function awaitJob(): Promise<void> {
  if (existsSync(HANDED_OVER)) return;
  loadHttpClient();
  await new Promise<void>((resolve) => {
    const look = (): void => {
      if (!existsSync(HANDED_OVER)) return;
      clearInterval(timer);
      watcher?.close();
      resolve();
    };
    const timer = setInterval(look, LOOK_EVERY_MS);
    const watcher = unlessItThrows(() => watch(WORK, look));
    look();
  });
}

/** Node.js loads it on first use, which takes five times as long as a call. The gateway refuses this one. */
function loadHttpClient(): void {
  request({ socketPath: GATEWAY_SOCKET, method: 'POST', agent: false }, (response) => response.resume())
    .on('error', () => undefined)
    .end();
}
