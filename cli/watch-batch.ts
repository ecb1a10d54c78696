// A batch as it goes on: its own story and a line for each item that comes to rest, but none of their logs.
import { setTimeout as delay } from 'node:timers/promises';
import type { RuntreeClient } from '../client';
import type { Batch, BatchItem } from '../domain/batch/batch';
import { isBatchApproval } from '../domain/batch/ticking';
import { describeStates } from '../domain/batch/ending';
import { oneLine } from '../domain/channel/message';
import type { RunEvent } from '../domain/run/event';
import type { Run } from '../domain/run/run';
import { paintState, renderOffer } from './batch-views';
import type { Paint } from './output';
import { QuestionPrompter } from './questions';
import type { Session } from './session';
import { unlessOutage } from './tree';

const POLL_MS = 500;
const MAX_EVENTS = 10_000;

export interface BatchView {
  run: Run;
  batch: Batch;
}

interface Look extends BatchView {
  approval?: Run;
  asking: Run[];
  events: RunEvent[];
}

/** Returns the batch once `done` holds. */
export async function watchBatch(
  { client, out }: Session,
  started: Run,
  done = ({ run }: BatchView): boolean => run.finishedAt !== null,
): Promise<BatchView> {
  const questions = new QuestionPrompter(client, out);
  let before: Batch | undefined;
  let after = 0;
  for (;;) {
    const began = Date.now();
    const seen = await look(client, started.id, after).catch(unlessOutage);
    if (seen) {
      const { run, batch, approval, asking, events } = seen;
      const lines = [
        ...settledSince(before ?? batch, batch).map((item) => lineOf(item, out.paint)),
        ...events.filter(({ type }) => type === 'notice').map(({ text }) => oneLine(text)),
      ];
      if (
        approval &&
        isBatchApproval(approval) &&
        approval.id !== before?.approvalId &&
        run.spec.type === 'batch'
      ) {
        lines.push(`\n${renderOffer(approval, batch, run.spec, out.paint)}\n`);
      }
      if (lines.length > 0) out.note(lines.join('\n'));
      before = batch;
      after = events.at(-1)?.seq ?? after;
      questions.update(done(seen) ? [] : asking);
      if (done(seen)) {
        out.status('');
        return { run, batch };
      }
    }
    out.status(
      out.paint.dim(
        seen ? `${describeStates(seen.batch.items)}  (Ctrl-C detaches)` : 'Reconnecting; the run goes on',
      ),
    );
    // A large batch is asked for less often.
    await delay(Math.max(POLL_MS, seen ? 4 * (Date.now() - began) : 0));
  }
}

/** The run is read first, so that the items and the story of one that has ended are whole. */
async function look(client: RuntreeClient, id: string, after: number): Promise<Look> {
  const run = await client.run(id);
  const batch = await client.call('GET /runs/:id/batch', id);
  const isAsked = batch.items.some(({ state }) => state === 'asking');
  return {
    run,
    batch,
    events: (await client.events(id, { after, verbosity: 'quiet', limit: MAX_EVENTS })).items,
    approval: batch.approvalId ? await client.run(batch.approvalId) : undefined,
    asking: isAsked ? (await client.runs({ rootRunId: id, asking: 'true', limit: 200 })).items : [],
  };
}

function settledSince(before: Batch, now: Batch): BatchItem[] {
  return now.items.filter(({ state, runId }, index) => {
    const earlier = before.items[index];
    const hasChanged = state !== earlier?.state || runId !== earlier.runId;
    return hasChanged && state !== 'waiting' && state !== 'working';
  });
}

function lineOf({ key, state, reason }: BatchItem, paint: Paint): string {
  return `  ${key}: ${paintState(state, paint)}${reason ? `. ${oneLine(reason)}` : ''}`;
}
