import type { Skipped } from '../../domain/batch/batch';
import { describeAgent, planInWords } from '../../domain/batch/plan-wording';
import type { BatchPlan } from '../../domain/batch/request';
import { counted, paragraphs, shorten } from '../../domain/common/text';
import { type Columns, renderList } from '../listing';
import { type Paint, printable } from '../output';
import { details } from '../render';

const TITLE_WIDTH = 60;

const ITEM_COLUMNS: Columns<BatchPlan['items'][number]> = {
  ITEM: ({ key }) => key,
  ISSUE: ({ issue }) => (issue?.number ? `#${issue.number}` : '-'),
  TITLE: ({ title }) => shorten(printable(title), TITLE_WIDTH),
  NEEDS: ({ needs }) => needs.join(', ') || '-',
  AGENT: describeAgent,
};

export function describePlan(plan: BatchPlan, timezone: string, paint: Paint): string {
  const { title, items, skipped, commit, warnings } = plan;
  const facts = Object.entries(planInWords(plan, timezone)).map(([label, text]): [string, string] => [
    label,
    printable(text),
  ]);
  return paragraphs(
    `${paint.bold(printable(title))}: ${counted(items.length, 'item')}, in this order`,
    items.length > 0 && renderList(items, ITEM_COLUMNS, paint),
    describeSkips(skipped, paint),
    details(paint, { Begins: `at ${commit.slice(0, 12)}`, ...Object.fromEntries(facts) }),
    warnings.map((warning) => paint.yellow(printable(warning))).join('\n'),
    'This is a dry run. Nothing has started.',
  );
}

export function describeSkips(skipped: Skipped[], paint: Paint): string {
  const line = ({ key, title, issue, reason }: Skipped): string =>
    printable(`${issue?.number ? `#${issue.number}` : key} (${shorten(title, TITLE_WIDTH)}). ${reason}`);
  return skipped.map((each) => `${paint.yellow('Skipped')} ${line(each)}`).join('\n');
}
