// The command line's part while the worker builds the default image.
import { setTimeout as delay } from 'node:timers/promises';
import { ApiError, type RuntreeClient } from '../../client';
import { unfinishedImage } from '../../domain/engine/health';
import type { Project } from '../../domain/project/project';
import type { Run } from '../../domain/run/run';
import { type Output, printable } from '../output';

const POLL_MS = 2000;

/** An example needs no agent, so it does not wait for them. A run keeps the image that its project named at its start. */
export async function startWithoutAgents(
  client: RuntreeClient,
  { id }: Project,
  start: () => Promise<Run>,
): Promise<Run> {
  if (!unfinishedImage(await client.health())) return start();
  await client.editProject(id, { image: 'core' });
  return start().finally(() => client.editProject(id, { image: null }));
}

/** Prints each step and each failure, until the image is there. */
export async function followImageBuild(client: RuntreeClient, out: Output): Promise<void> {
  for (let shown: string | undefined; ; await delay(POLL_MS)) {
    try {
      const health = await client.health();
      const unfinished = unfinishedImage(health);
      if (unfinished && unfinished.detail !== shown) {
        shown = unfinished.detail;
        out.note(`==> ${printable(shown)}`);
      }
      // While the worker or Docker restarts, nothing is reported of the image.
      if (unfinished || !health.checks.some(({ name }) => name === 'image')) continue;
      if (shown) out.note('==> The agents and the compiler are installed.');
      return;
    } catch (error) {
      // The first token may have been revoked. Anything else is a server that is being restarted.
      if (error instanceof ApiError && error.problem.status < 500) return;
    }
  }
}
