import { z } from 'zod';
import { shorten } from '../../domain/common/text';
import { describeLine } from '../../domain/receipt/wording';
import { SECTIONS, type Work } from '../../domain/today/today';
import { findProject } from '../lookup';
import { MAX_ANSWER, takeWhatFits, tool } from './tool';

const MAX_TEXT_LENGTH = 600;

export const todayTool = tool(
  'get_today',
  {
    description:
      'One row for each piece of work: what is ready to land, has a question, could not be done, is still working, or has landed. Start here to tell your user how things stand.',
    input: z.strictObject({ project: z.string().optional().describe('Only this project, by name or id') }),
  },
  async (client, { project }) => {
    const projectId = project && (await findProject(client, project)).id;
    const today = await client.today({ projectId });
    const sections = SECTIONS.filter((section) => today[section].length > 0);
    const room = (MAX_ANSWER - 1000) / sections.length;
    const entries = SECTIONS.map((section) => {
      const rows = today[section];
      return [section, { total: rows.length, rows: takeWhatFits(rows.map(summarize), room) }] as const;
    });
    return { ...Object.fromEntries(entries), isCut: today.isCut };
  },
);

function summarize(work: Work): object {
  const { title, state, runId, batch, reason, question, pullRequest, findings, totalCostUsd } = work;
  return {
    ...{ title, state, runId, totalCostUsd },
    item: batch ? { batchId: batch.id, key: batch.key } : undefined,
    reason: reason ? shorten(reason, MAX_TEXT_LENGTH) : undefined,
    question: question
      ? { id: question.id, runId: question.runId, text: shorten(question.text, MAX_TEXT_LENGTH) }
      : undefined,
    pullRequest: pullRequest?.url,
    findings: findings.length > 0 ? findings.map(describeLine) : undefined,
  };
}
