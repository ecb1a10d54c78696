// What the worker, the runner and the gateway tell each other.
import { z } from 'zod';
import type { Limits } from './limits';

export interface Checkout {
  /** Relative to the repository's root, which is itself `.`. */
  path: string;
  commit: string;
}

export interface Launch {
  command: [string, ...string[]];
  env: Record<string, string>;
  promptOnStdin: boolean;
}

/** The runner's orders. */
export interface Job extends Launch {
  token: string;
  commitMessage: string;
  /** The oldest commit that the sandbox has. */
  originCommit: string;
  baseCommit: string;
  /** A commit to merge into the checkout, leaving its conflicts to the agent. */
  mergeCommit?: string;
  readOnly: boolean;
  branch: string;
  submodules: Checkout[];
  limits: Limits;
}

/** What a run's token is good for. */
export interface Grant {
  tokenHash: string;
  model?: { baseUrl: string; key: string; keyHeader: string; paths: string[] };
}

export const Ending = z.object({
  reason: z.enum([
    'exited',
    'timeout',
    'idle_timeout',
    'output_limit',
    'stopped',
    'checkout_failed',
    'image_unusable',
    'gateway_unavailable',
  ]),
  exitCode: z.int().optional(),
  oomKilled: z.boolean().optional(),
  detail: z.string().optional(),
});
export type Ending = z.infer<typeof Ending>;

const LAST_MILLISECOND = Date.UTC(9999, 0);
const at = z.int().min(0).max(LAST_MILLISECOND);

/** One line of the runner's stdout. An agent can forge these, so they decide nothing that Docker can tell. */
export const Frame = z.discriminatedUnion('kind', [
  z.object({ kind: z.enum(['stdout', 'stderr']), at, text: z.string(), cut: z.literal(true).optional() }),
  z.object({ kind: z.enum(['notice', 'debug']), at, text: z.string() }),
  z.object({ kind: z.literal('end'), at, ending: Ending }),
]);
export type Frame = z.infer<typeof Frame>;

/** How a container ended, by Docker's account and the worker's own. */
export interface ContainerExit {
  exitCode: number;
  oomKilled: boolean;
  /** A limit that the worker had to enforce, because the runner did not. */
  breached?: 'timeout' | 'output_limit';
}
