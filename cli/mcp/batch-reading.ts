import { z } from 'zod';
import { type BatchItem, ItemState } from '../../domain/batch/batch';
import { describeStates } from '../../domain/batch/ending';
import { shorten } from '../../domain/common/text';
import { describeLine } from '../../domain/receipt/wording';
import { findRun } from '../lookup';
import { summarize, WAITS_FOR_PERSON, withoutEmpty } from './summaries';
import { MAX_ANSWER, takeWhatFits, tool } from './tool';

const MAX_TEXT = 600;

export const readBatchTool = tool(
  'get_batch',
  {
    description:
      "Read a batch's items: each one's state, why it is in it, its findings and its cost. An item's runId has its diff and its steps.",
    input: z.strictObject({
      run: z.string().describe("A batch's id, or its start"),
      state: ItemState.optional().describe('Only the items in this state'),
      offset: z.int().min(0).default(0).describe('The nextOffset of an earlier answer'),
    }),
  },
  async (client, { run: id, state, offset }) => {
    const run = await findRun(client, id);
    const { items: all, ...batch } = await client.call('GET /runs/:id/batch', run.id);
    const rest = all.filter((item) => !state || item.state === state).slice(offset);
    const items = takeWhatFits(rest.map(summarizeItem), MAX_ANSWER - 4000);
    return {
      ...summarize(run),
      ...withoutEmpty({ ...batch, waitsFor: batch.approvalId && WAITS_FOR_PERSON }),
      counts: describeStates(all),
      items,
      nextOffset: items.length < rest.length ? offset + items.length : null,
    };
  },
);

function summarizeItem(item: BatchItem): object {
  const { key, title, state, reason, needs, findings, runId, costUsd, isOffered, issue, pullRequest } = item;
  return withoutEmpty({
    ...{ key, title, state, runId, costUsd, isOffered },
    reason: shorten(reason ?? '', MAX_TEXT),
    needs: needs.length > 0 && needs,
    findings: findings.length > 0 && findings.map((finding) => shorten(describeLine(finding), MAX_TEXT)),
    issue: issue?.url ?? issue?.number,
    pullRequest: pullRequest?.url,
  });
}
