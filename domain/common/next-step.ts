// What to do about a failure or a refusal, as data. The web UI makes a button of it, and the CLI a command.
import { z } from 'zod';
import { Id } from './shapes';

export const NextStep = z
  .discriminatedUnion('action', [
    z.object({
      action: z.literal('edit'),
      of: z.enum(['task', 'project', 'profile', 'workflow']),
      id: Id,
      field: z.string().optional().describe("The setting's path in a request, such as `limits.memoryMb`"),
      add: z.string().optional().describe('For a list: the entry that it lacks'),
    }),
    z.object({ action: z.literal('unarchive'), of: z.enum(['task', 'project']), id: Id }),
    z.object({ action: z.literal('set_secret'), name: z.string().optional() }),
    z.object({ action: z.literal('allow_secret'), name: z.string() }),
    z.object({ action: z.literal('cancel'), runId: Id }),
    z.object({ action: z.literal('message'), runId: Id }),
    z.object({ action: z.literal('decide'), runId: Id }),
    z.object({
      action: z.literal('consent').describe("To what a repository's own files name"),
      projectId: Id,
      secrets: z.array(z.string()),
      hosts: z.array(z.string()),
      images: z.array(z.string()),
    }),
    z.object({ action: z.literal('publish'), runId: Id, passFixtures: z.boolean().optional() }),
  ])
  .meta({ id: 'NextStep' });
export type NextStep = z.infer<typeof NextStep>;

export type StepOf<Action extends NextStep['action']> = Extract<NextStep, { action: Action }>;
