// What the worker and the runner tell each other.
import { z } from 'zod';
import type { Author } from '../project/project';
import type { Asked } from './asking';
import type { History } from './history';
import type { Limits } from './limits';

export interface Checkout {
  /** Relative to the repository's root, which is itself `.`. */
  path: string;
  commit: string;
}

export interface Launch {
  command: [string, ...string[]];
  env: Record<string, string>;
  /** Written before it starts, by their paths below the agent's home. */
  files?: Record<string, string>;
  stdin?: string;
  /** Files of the checkout that the CLI rewrites, or makes, as it starts. */
  rewrites?: string[];
  /** A package that the CLI installs for itself, and the folder of the checkout that it goes in. */
  installs?: { name: string; folder: string };
  /** After its answer, the CLI stays alive for as long as a background command runs. */
  awaitsBackground?: boolean;
  /** In place of SIGTERM. */
  stopSignal?: 'SIGKILL';
}

/** What the runner is to do. */
export interface Job {
  token: string;
  env: Record<string, string>;
  /** An optional setup may fail without ending the run. */
  setup?: 'required' | 'optional';
  cachesSetup?: boolean;
  hasServices?: boolean;
  /** Tried before `launch`, where there is a conversation to continue. */
  resume?: Launch;
  launch: Launch;
  /** Only an agent has this. */
  steering?: {
    /** Continues the conversation once the CLI has ended. A message is added to its `stdin`. */
    resume: Launch;
    /** The id in that command, which a CLI that chooses its own replaces. */
    sessionId: string;
    /** Where an agent that signs in by itself calls its model. */
    modelHosts: string[];
  };
  /** A `command` task may give up, unlike a gate or a shell. */
  isScriptTask?: boolean;
  /** How often the agent may still ask. */
  questionsLeft?: number;
  /** The ids of the messages that the prompt holds. */
  messagesInPrompt?: string[];
  /** Whether its model calls go through the gateway, which may then halt it. */
  usesGateway: boolean;
  /** Where the agent keeps its conversations, below its home. */
  statePaths: string[];
  commitMessage: string;
  author?: Author | null;
  /** Without it, the origin is the oldest commit that the sandbox has. */
  history?: History;
  /** Where the root run began. */
  originCommit: string;
  baseCommit: string;
  /** What is checked out: the base, or unfinished work on top of it. */
  startCommit: string;
  /** A commit to merge into the checkout, leaving its conflicts to the agent. */
  mergeCommit?: string;
  readOnly: boolean;
  /** Whether test runners are asked to write reports. A gate's are. */
  wantsReports?: boolean;
  branch: string;
  submodules: Checkout[];
  limits: Limits;
}

/** A person's message, as the worker gives it to a runner whose agent is at work. */
export interface SentMessage {
  id: string;
  text: string;
}

/** Why the runner ended, by its own report. */
export const RunnerExit = z.object({
  reason: z.enum([
    'exited',
    'timeout',
    'idle_timeout',
    'output_limit',
    'disk_limit',
    'disk_full',
    'stopped',
    'halted',
    'asked',
    'gave_up',
    'stuck',
    'checkout_failed',
    'setup_failed',
    'image_unusable',
    'gateway_unavailable',
  ]),
  exitCode: z.int().optional(),
  oomKilled: z.boolean().optional(),
  detail: z.string().optional(),
  question: z
    .object({ text: z.string(), choices: z.array(z.string()), default: z.string().nullable() })
    .optional() satisfies z.ZodType<Asked | undefined>,
});
export type RunnerExit = z.infer<typeof RunnerExit>;

const LAST_MILLISECOND = Date.UTC(9999, 0);
const at = z.int().min(0).max(LAST_MILLISECOND);

/** One line of the runner's stdout. An agent can forge these, as it can its saved work, so they decide nothing that Docker can tell. */
export const Frame = z.discriminatedUnion('kind', [
  z.object({
    kind: z.enum(['stdout', 'stderr', 'setup']),
    at,
    text: z.string(),
    cut: z.literal(true).optional(),
    /** The lines that follow `text`, none of them cut. The limit keeps a forged frame to a bearable number of events. */
    more: z.array(z.string()).max(1000).optional(),
  }),
  z.object({ kind: z.enum(['notice', 'debug']), at, text: z.string(), misfit: z.literal(true).optional() }),
  z.object({ kind: z.literal('read'), at, ids: z.array(z.uuid()) }),
  z.object({
    kind: z.literal('end'),
    at,
    ending: RunnerExit,
    /** A copy of the saved work in Base64, if that is small. */
    bundle: z.string().optional(),
  }),
]);
export type Frame = z.infer<typeof Frame>;

/** How a container ended, as Docker and the worker saw it. */
export interface ContainerExit {
  exitCode: number;
  oomKilled: boolean;
  /** A limit that the worker had to enforce, because the runner did not. */
  breached?: 'timeout' | 'output_limit';
}
