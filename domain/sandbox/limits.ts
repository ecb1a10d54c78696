import { z } from 'zod';
import { KB, MB } from '../common/text';

const WEEK_SECONDS = 7 * 24 * 3600;

export const Limits = z.strictObject({
  timeoutSeconds: z
    .int()
    .min(1)
    .max(WEEK_SECONDS)
    .describe('From the start of the sandbox, with its setup. Time in which the machine slept is free'),
  idleSeconds: z.int().min(1).max(WEEK_SECONDS).describe('Time without any output'),
  retrySeconds: z.int().min(0).max(3600).describe('How long a model that is busy or down is tried again'),
  memoryMb: z.int().min(128).max(1_048_576),
  cpus: z.number().min(0.1).max(256),
  pids: z.int().min(64).max(65_536).describe('Processes and threads'),
  outputMb: z.int().min(1).max(4096).describe('Size of the log'),
  bundleMb: z.int().min(1).max(100).describe('Size of the changes, as a git bundle and as a patch'),
  diskMb: z
    .int()
    .min(16)
    .max(16_777_216)
    .optional()
    .describe('Size of the checkout and the home, with all that is installed and built. Default: 20 GB'),
  questions: z.int().min(0).max(100).optional().describe('How often the agent may ask. Default: 5'),
  answerSeconds: z
    .int()
    .min(1)
    .max(52 * WEEK_SECONDS)
    .optional()
    .describe('How long a question waits for its answer. Default: three days'),
});
export type Limits = z.infer<typeof Limits>;

export const DEFAULT_LIMITS: Limits = {
  timeoutSeconds: 2 * 3600,
  idleSeconds: 20 * 60,
  retrySeconds: 90,
  memoryMb: 4096,
  cpus: 2,
  pids: 1024,
  outputMb: 256,
  bundleMb: 50,
};

export const DEFAULT_QUESTIONS = 5;
export const DEFAULT_ANSWER_SECONDS = 3 * 24 * 3600;

export const MAX_PROMPT_BYTES = MB;
export const MAX_NOTES_BYTES = 100 * KB;
export const MAX_SECRET_BYTES = 64 * KB;
export const MAX_JSON_BODY_BYTES = 8 * MB;
export const MAX_ATTACHMENT_BYTES = 10 * MB;
export const MAX_ATTACHMENTS = 20;
export const MAX_SNAPSHOT_BYTES = 200 * MB;
export const MAX_WORKFLOW_BYTES = 256 * KB;
/** For a node's output, a workflow's inputs and a signal's body. */
export const MAX_OUTPUT_BYTES = MB;
/** Linux refuses to start a program with a variable over 128 KB. */
export const MAX_ENV_BYTES = 100 * KB;
export const MAX_CONVERSATION_BYTES = 50 * MB;
