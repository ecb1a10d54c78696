// A run's tree in a terminal, drawn once or kept up to date.
import { setTimeout as delay } from 'node:timers/promises';
import type { RuntreeClient } from '../client';
import { isOutage } from '../client/http';
import type { Batch } from '../domain/batch/batch';
import { type Destination, isBatchApproval } from '../domain/batch/ticking';
import { describeApprovers } from '../domain/policy/approvers';
import { hasEvidence } from '../domain/receipt/has-evidence';
import type { Receipt } from '../domain/receipt/receipt';
import { nameOfChoice } from '../domain/run/candidates';
import { isAsking } from '../domain/run/listening';
import type { Run } from '../domain/run/run';
import { shownStatus } from '../domain/run/shown-status';
import { isFinal } from '../domain/run/status';
import { shorten } from '../domain/common/text';
import { flatten, type RunTree } from '../domain/run/tree';
import { renderCiFiles, renderOffer } from './batch-views';
import { printable, type Output, type Paint } from './output';
import { QuestionPrompter, renderAgentQuestion } from './questions';
import { renderCandidate, renderEvidence } from './receipt-views';
import { formatTotalCost, paintStatus, runDuration, shortId, table } from './render';
import { renderLeftAside } from './views';

const POLL_MS = 400;

export function renderTree(tree: RunTree, paint: Paint): string {
  const rows = (run: RunTree, lead: string, indent: string): string[][] => [
    [
      lead + labelOf(run),
      stateOf(run, paint),
      runDuration(run),
      run.totalCostUsd || run.unpricedRuns ? formatTotalCost(run) : '',
      paint.dim(shortId(run)),
    ],
    ...run.children.flatMap((child, index) => {
      const isLast = index === run.children.length - 1;
      return rows(child, indent + (isLast ? '└─ ' : '├─ '), indent + (isLast ? '   ' : '│  '));
    }),
  ];
  return table(rows(tree, '', ''));
}

function labelOf({ title, attempt, parentRunId, spec, input }: Run): string {
  const item =
    spec.type === 'workflow' && typeof input.item === 'string'
      ? ` ${printable(input.item).replace(/\s+/g, ' ')}`
      : '';
  return shorten(title + item, 48) + (parentRunId && attempt > 1 ? ` #${attempt}` : '');
}

function stateOf(run: Run, paint: Paint): string {
  const { spec, status, outcome, failure, warning, question, reusedFromRunId } = run;
  const shown = shownStatus(run);
  const notes = [
    failure?.code ??
      (outcome && outcome !== status && outcome !== shown && printable(nameOfChoice(spec, outcome))),
    reusedFromRunId && 'reused',
    warning && 'nobody can decide',
    question && 'asks',
    run.queue && run.kind !== 'workflow' && `place ${run.queue.place}`,
  ].filter(Boolean);
  return paintStatus(shown, paint) + (notes.length > 0 ? ` (${notes.join(', ')})` : '');
}

export async function receiptToShow(client: RuntreeClient, run: Run): Promise<Receipt | undefined> {
  return hasEvidence(run) ? client.call('GET /runs/:id/receipt', run.id) : undefined;
}

/** What a person decides by: the work's receipt, for a pick that of each candidate, and in a batch its items. */
export interface Receipts {
  receipt?: Receipt;
  candidateReceipts?: Receipt[];
  batch?: Batch & Destination;
}

export async function receiptsToShow(client: RuntreeClient, run: Run): Promise<Receipts> {
  const candidates = run.spec.type === 'human' ? run.spec.candidates : undefined;
  const root = isBatchApproval(run) ? await client.run(run.rootRunId) : undefined;
  if (root?.spec.type === 'batch') {
    const { land, ref, baseBranch } = root.spec;
    return { batch: { ...(await client.call('GET /runs/:id/batch', root.id)), land, ref, baseBranch } };
  }
  if (!candidates) return { receipt: await receiptToShow(client, run) };
  const reading = candidates.map(({ runId }) => client.call('GET /runs/:id/receipt', runId));
  return { candidateReceipts: await Promise.all(reading) };
}

/** What a person is asked, and the command that answers. */
export function renderQuestion(
  run: Run,
  paint: Paint,
  { receipt, candidateReceipts, batch }: Receipts,
): string {
  if (isAsking(run)) return renderAgentQuestion(run, paint);
  if (batch && isBatchApproval(run)) return renderOffer(run, batch, batch, paint);
  if (run.spec.type !== 'human') return '';
  const { message, choices, candidates } = run.spec;
  const evidence = receipt ? renderEvidence(receipt, paint) : '';
  const notes = [renderCiFiles(run), describeApprovers(run)];
  const diffs = candidates?.map(
    ({ key, name, runId }, index) =>
      `  ${key}${name ? ` (${printable(name)})` : ''}: runtree diff ${shortId({ id: runId })}` +
      renderCandidate(candidateReceipts?.[index], paint),
  );
  return [
    `${paint.yellow(`${run.title} waits for a decision`)}${message ? `: ${printable(message)}` : ''}${evidence}`,
    ...notes.flatMap((note) => (note ? `  ${note}` : [])),
    ...(diffs ?? (run.changes?.files ? [`  runtree diff ${shortId(run)}`] : [])),
    run.warning
      ? paint.red(`  ${printable(run.warning)}`)
      : `  runtree decide ${shortId(run)} <${choices.join('|')}>`,
  ].join('\n');
}

/** Draws the tree live on a terminal; a pipe gets a line for each node that ends. Returns it once `done` holds. */
export async function watchTree(
  client: RuntreeClient,
  runId: string,
  out: Output,
  done = (tree: RunTree): boolean => isFinal(tree.status),
): Promise<RunTree> {
  const questions = new QuestionPrompter(client, out);
  const told = new Set<string>();
  const tell = (key: string, text: () => string): void => {
    if (!told.has(key)) out.note(text());
    told.add(key);
  };

  for (;;) {
    const began = Date.now();
    const tree = await client.tree(runId).catch(unlessOutage);
    for (const run of tree ? flatten(tree).slice(1) : []) {
      if (run.kind === 'human' && run.status === 'waiting' && !told.has(`asked ${run.id}`)) {
        // After an outage, the next round asks again.
        const found = await Promise.all([receiptsToShow(client, run), renderLeftAside(client, run)]).catch(
          unlessOutage,
        );
        if (found) {
          const [receipts, leftAside] = found;
          tell(`asked ${run.id}`, () => renderQuestion(run, out.paint, receipts) + leftAside);
        }
      }
      if (!out.isLive && isFinal(run.status)) {
        tell(run.id, () => `${labelOf(run)}: ${stateOf(run, out.paint)}`);
      }
    }
    if (tree) questions.update(flatten(tree));
    if (tree && done(tree)) {
      questions.update([]);
      out.status('');
      return tree;
    }
    out.status(
      tree
        ? `${renderTree(tree, out.paint)}\n${out.paint.dim('Ctrl-C detaches')}`
        : 'Reconnecting; the run goes on',
    );
    // A large tree is asked for less often.
    await delay(Math.max(POLL_MS, tree ? 4 * (Date.now() - began) : 0));
  }
}

export function unlessOutage(error: unknown): undefined {
  if (!isOutage(error)) throw error;
}
