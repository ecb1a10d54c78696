// What people are told of an item that has not landed.
import { fenced, KB, paragraphs, shorten } from '../common/text';
import { ProofOutput } from '../proof/output';
import { code, wrap } from '../publishing/description';
import type { FailureCode } from '../run/failure';
import type { Run } from '../run/run';
import { maskTokens } from '../tokens/mask';
import type { BatchItem } from './batch';

const MAX_QUOTED = 8 * KB;

/** An item's last row: a visit, a person's choice, or the batch's verdict that it cannot be mended. */
type LastRow = Pick<Run, 'kind' | 'status' | 'outcome' | 'failure' | 'output'>;

const NEVER_PASSED = "The work still did not pass the project's checks after several tries.";

const FAILURES: Partial<Record<FailureCode, string>> = {
  gave_up: 'The agent gave up.',
  unanswered: "The agent's question was not answered.",
  stuck: 'The agent got stuck.',
  visits_exhausted: NEVER_PASSED,
  merge_conflict: 'The work clashes with other work, and the agent did not resolve that.',
  budget_exceeded: 'The budget ran out.',
};

export interface ItemResult {
  item: Pick<BatchItem, 'state' | 'leftOutBy' | 'pullRequest'>;
  last?: LastRow;
  /** For one that is blocked: what it needs and has not landed. */
  missing: string[];
  url: string;
}

/** For its issue. The forge may be public, so most failures' messages are left out. */
export function describeItemResult({ item, last, missing, url }: ItemResult): string {
  const words = last?.failure?.code === 'gave_up' ? last.failure.message : last?.output;
  const hasWords = typeof words === 'string' && ['failed', 'unchanged'].includes(item.state);
  return paragraphs(
    `This did not land with its batch. ${whyNot(item, last, missing)}`,
    hasWords && fenced(wrap(shorten(maskTokens(words), MAX_QUOTED))),
    `[Retry it, or write to its agent, in Runtree](${url})`,
  );
}

export function whyNot(
  { state, leftOutBy, pullRequest }: ItemResult['item'],
  last: LastRow | undefined,
  missing: string[],
): string {
  if (state === 'blocked') return `It needs ${missing.map(code).join(', ')}, which did not land.`;
  if (state === 'unchanged') return 'The agent changed nothing.';
  if (!last || last.outcome === 'retry') {
    return 'The batch ended, or its budget ran out, before the work began.';
  }
  if (last.kind === 'end') {
    return 'It passed by itself, but could not be made to work together with the other items.';
  }
  // A loop that ends on its proof was cut short, and the checks are what the reader can act on.
  if (last.failure?.code === 'stuck' && ProofOutput.safeParse(last.output).success) return NEVER_PASSED;
  if (last.failure) return FAILURES[last.failure.code] ?? `The work failed (${code(last.failure.code)}).`;
  if (last.kind === 'human' || last.status === 'cancelled') return 'It was cancelled.';
  if (pullRequest?.state === 'closed') return 'Its pull request was closed.';
  return leftOutBy ? 'It was not approved.' : 'The work is ready, but the batch ended first.';
}
