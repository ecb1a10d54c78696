import { setTimeout as delay } from 'node:timers/promises';
import { z } from 'zod';
import { allPages, type RuntreeClient } from '../../client';
import { type EventQuery, type RunEvent, Verbosity } from '../../domain/run/event';
import type { Page } from '../../domain/common/page';
import { speakerOf } from '../../domain/run/listening';
import { isFinal, RunStatus } from '../../domain/run/status';
import { flatten } from '../../domain/run/tree';
import { shorten } from '../../domain/common/text';
import { findProject, findRun } from '../lookup';
import { printable } from '../output';
import { listMessages } from '../questions';
import { receiptToShow } from '../tree';
import { readBatchTool } from './batch-reading';
import { describe, isOpenApproval, summarize, waitsForPerson } from './summaries';
import { takeWhatFits, MAX_ANSWER, tool } from './tool';

const POLL_MS = 500;
const MAX_EVENT_LENGTH = 4000;
const LIST_LENGTH = 20;
const MAX_INPUTS_LENGTH = 1500;

const run = z.string().describe("A run's id, or its start");
const cursor = z.string().optional().describe('The nextCursor of an earlier answer');

export const readingTools = [
  tool(
    'list_projects',
    { description: 'List the repositories that agents can work on.', input: z.strictObject({ cursor }) },
    async (client, { cursor }) =>
      mapPage(await client.projects({ cursor, limit: LIST_LENGTH }), ({ id, name, repoUrl, baseBranch }) => ({
        id,
        name,
        repoUrl: shorten(repoUrl, 500),
        baseBranch,
      })),
  ),

  tool(
    'list_workflows',
    {
      description: 'List saved workflows, with the inputs that they take.',
      input: z.strictObject({ cursor }),
    },
    async (client, { cursor }) =>
      mapPage(await client.workflows({ cursor, limit: LIST_LENGTH }), ({ name, projectId, inputs }) => ({
        name,
        projectId,
        inputs:
          JSON.stringify(inputs).length > MAX_INPUTS_LENGTH
            ? takeWhatFits(Object.keys(inputs), MAX_INPUTS_LENGTH)
            : inputs,
      })),
  ),

  tool(
    'list_runs',
    {
      description: 'List runs of tasks and workflows, the newest first.',
      input: z.strictObject({
        project: z.string().optional().describe('A name or id'),
        status: RunStatus.optional(),
        search: z.string().optional().describe('Text in the title'),
        cursor,
      }),
    },
    async (client, { project, ...filters }) => {
      const projectId = project && (await findProject(client, project)).id;
      const page = await client.runs({ ...filters, projectId, parentRunId: 'none', limit: LIST_LENGTH });
      return mapPage(page, summarize);
    },
  ),

  tool(
    'get_run',
    {
      description:
        "Read a run's status, questions, messages, findings, result and cost, and a workflow's steps, which are runs too.",
      input: z.strictObject({
        run,
        waitSeconds: z
          .int()
          .min(0)
          .max(50)
          .default(0)
          .describe('Wait up to this long for it to end, ask or need a person'),
      }),
    },
    async (client, { run, waitSeconds }, signal) => {
      const { id } = await findRun(client, run);
      for (const deadline = Date.now() + waitSeconds * 1000; ; await delay(POLL_MS, null, { signal })) {
        const tree = await client.tree(id);
        if (isFinal(tree.status) || waitsForPerson(tree) || Date.now() >= deadline) {
          const receipt = await receiptToShow(client, flatten(tree).find(isOpenApproval) ?? tree);
          return describe(tree, await listMessages(client, tree), receipt);
        }
      }
    },
  ),

  readBatchTool,

  tool(
    'get_log',
    {
      description: "Read a run's log, a part at a time. Each step of a workflow has its own.",
      input: z.strictObject({
        run,
        after: z
          .int32()
          .min(0)
          .optional()
          .describe('Read on from this line; 0 is the start. Default: the last lines'),
        limit: z.int().min(1).max(1000).default(100),
        verbosity: Verbosity.default('normal'),
      }),
    },
    async (client, { run, after, limit, verbosity }) => {
      const { id, status } = await findRun(client, run);
      const { events, note } = await (after === undefined
        ? lastEvents(client, id, { limit, verbosity })
        : nextEvents(client, id, { after, limit, verbosity }));
      return [events.map(lineOf).join('\n') || '(no lines)', `The run is ${status}. ${note}`];
    },
  ),

  tool(
    'get_diff',
    {
      description:
        'Read what a finished run changed, or all the work that waits at an approval, as a git patch.',
      input: z.strictObject({
        run,
        offset: z.int().min(0).default(0).describe('Where to read on, as an earlier answer gave it'),
      }),
    },
    async (client, { run, offset }) => {
      const patch = (await client.diff((await findRun(client, run)).id)).toString();
      if (!patch) return ['The run changed no files.'];
      if (offset >= patch.length) throw new Error(`The patch ends at offset ${patch.length}.`);
      const part = patch.slice(offset, offset + MAX_ANSWER);
      if (offset + part.length === patch.length) return [part];
      const lines = part.slice(0, part.lastIndexOf('\n') + 1) || part.replace(/[\ud800-\udbff]$/, '');
      return [
        lines,
        `The patch has ${patch.length} characters. Read on with offset ${offset + lines.length}.`,
      ];
    },
  ),
];

interface LogPart {
  events: RunEvent[];
  note: string;
}

type LogQuery = Pick<EventQuery, 'limit' | 'verbosity'>;

async function nextEvents(
  client: RuntreeClient,
  id: string,
  query: LogQuery & { after: number },
): Promise<LogPart> {
  const { items, nextCursor } = await client.events(id, query);
  const events = items.slice(0, takeWhatFits(items.map(lineOf)).length);
  const hasMore = nextCursor !== null || events.length < items.length;
  return { events, note: hasMore ? `Read on with after ${events.at(-1)?.seq ?? 0}.` : 'That is all so far.' };
}

async function lastEvents(
  client: RuntreeClient,
  id: string,
  { limit, verbosity }: LogQuery,
): Promise<LogPart> {
  const last: RunEvent[] = [];
  let count = 0;
  for await (const event of allPages((cursor) => client.events(id, { cursor, verbosity, limit: 10_000 }))) {
    count += 1;
    if (last.push(event) > limit) last.shift();
  }
  const events = last.slice(last.length - takeWhatFits(last.map(lineOf).reverse()).length);
  const earlier = count - events.length;
  return {
    events,
    note: earlier > 0 ? `${earlier} lines come before these; after 0 reads them.` : 'That is all so far.',
  };
}

function lineOf(event: RunEvent): string {
  const { seq, type, text } = event;
  return `${seq} ${type === 'user_message' ? speakerOf(event) : type}: ${shorten(printable(text), MAX_EVENT_LENGTH)}`;
}

function mapPage<Item>({ items, nextCursor }: Page<Item>, view: (item: Item) => object): Page<object> {
  return { items: items.map(view), nextCursor };
}
