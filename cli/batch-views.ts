// A batch's items and its approval in a terminal.
import type { Batch, BatchItem, ItemState } from '../domain/batch/batch';
import { mayRetry } from '../domain/batch/item-actions';
import {
  type BatchApproval,
  describeApproving,
  describeUnverified,
  type Destination,
  waiversFor,
  warningsOf,
} from '../domain/batch/ticking';
import { oneLine } from '../domain/channel/message';
import { describeApprovers } from '../domain/policy/approvers';
import { describeChanges, type Run } from '../domain/run/run';
import { formatUsd } from '../domain/usage/budget';
import { type Paint, printable } from './output';
import { shortId, table } from './render';

const MAX_TITLE_LENGTH = 72;

const COLOURS = {
  waiting: 'dim',
  working: 'cyan',
  asking: 'yellow',
  ready: 'green',
  unchanged: 'yellow',
  failed: 'red',
  blocked: 'yellow',
  left_out: 'yellow',
  published: 'green',
  landed: 'green',
} as const;

export function paintState(state: ItemState, paint: Paint): string {
  return paint[COLOURS[state]](state.replace('_', ' '));
}

export function renderItems(batchRun: Run, { items }: Batch, paint: Paint): string {
  const skipped = batchRun.spec.type === 'batch' ? (batchRun.spec.skipped ?? []) : [];
  const rows = renderRows(items, paint, (item) => {
    const { key, state, reason, needs, pullRequest } = item;
    return [
      ...(reason ? [oneLine(reason)] : needs.length > 0 ? [paint.dim(`Needs ${needs.join(', ')}`)] : []),
      ...renderWarnings(item, paint),
      ...(pullRequest ? [printable(pullRequest.url)] : []),
      ...(state === 'asking' ? [paint.dim('runtree approvals')] : []),
      ...(mayRetry(state) ? [paint.dim(`runtree retry ${shortId(batchRun)} ${key}`)] : []),
    ];
  });
  return [rows, ...skipped.map(({ title, reason }) => oneLine(`Skipped: ${title}. ${reason}`))].join('\n');
}

/** What the approval would land, and the commands that do it. */
export function renderOffer(
  approval: BatchApproval,
  batch: Batch,
  to: Destination,
  paint: Paint,
  { listsItems = true } = {},
): string {
  const { offer, message } = approval.spec;
  const offered = batch.items.filter(({ isOffered }) => isOffered);
  const isWhole = offered.length === offer.items.length;
  const waivers = waiversFor(offer);
  const approve = [
    `runtree decide ${shortId(approval)} approve`,
    waivers.length > 0 && `--waive ${waivers.join(',')}`,
    !isWhole && `--items ${offered.map(({ key }) => key).join(',')}`,
    isWhole && offered.length > 1 && paint.dim('  # for only some, add --items <key>,<key>'),
  ];
  const body = [
    message && printable(message),
    listsItems && renderRows(offered, paint, (item) => renderWarnings(item, paint)),
    offer.unverified.length > 0 && paint.yellow(describeUnverified(offer)),
    renderCiFiles(approval),
    describeApprovers(approval),
    `runtree diff ${shortId(approval)}`,
    approval.warning ? paint.red(printable(approval.warning)) : approve.filter(Boolean).join(' '),
  ];
  const heading = `${oneLine(describeApproving(to, offered.length, offer.items.length))}?`;
  return `${paint.yellow(heading)}\n${body.filter(Boolean).join('\n').replace(/^/gm, '  ')}`;
}

export function renderCiFiles({ changes }: Run): string | undefined {
  const names = changes?.ciFiles?.join(', ');
  return names && `It changes the CI's own files, which run with its secrets: ${printable(names)}`;
}

function renderRows(items: BatchItem[], paint: Paint, linesBelow: (item: BatchItem) => string[]): string {
  const rows = items.map(({ key, state, runId, changes, costUsd, title }) => [
    key,
    paintState(state, paint),
    paint.dim(runId ? shortId({ id: runId }) : ''),
    ...(items.some((item) => item.costUsd > 0) ? [formatUsd(costUsd)] : []),
    oneLine(title, MAX_TITLE_LENGTH),
    paint.dim(changes?.files ? describeChanges(changes) : ''),
  ]);
  const lines = table(rows).split('\n');
  return items.map((item, index) => [lines[index], ...linesBelow(item)].join('\n    ')).join('\n');
}

function renderWarnings(item: BatchItem, paint: Paint): string[] {
  return warningsOf(item).map((warning) => paint.yellow(printable(warning)));
}
