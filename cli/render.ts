// How things look in a terminal. Pure: each function returns text.
import stringWidth from 'string-width';
import type { RunEvent } from '../domain/run/event';
import type { Failure } from '../domain/run/failure';
import { speakerOf, stoppedForHelp } from '../domain/run/listening';
import { nextStepsOfEvent } from '../domain/run/next-steps';
import { describeChanges, type Run } from '../domain/run/run';
import { formatDuration, formatTotalCost, runDuration, shortId } from '../domain/run/figures';
import { type ShownStatus, shownStatus } from '../domain/run/shown-status';
import { shorten } from '../domain/common/text';
import { renderNextSteps } from './next-steps';
import { printable, type Paint } from './output';

export { formatDuration, formatTotalCost, runDuration, shortId };

const STATUS_COLOURS = {
  queued: 'dim',
  running: 'cyan',
  waiting: 'yellow',
  succeeded: 'green',
  failed: 'red',
  cancelled: 'yellow',
} as const;
const MAX_TOOL_CALL_LENGTH = 160;

export function paintStatus(status: ShownStatus | null, paint: Paint): string {
  if (status === 'unchanged') return paint.yellow('succeeded (unchanged)');
  if (status === 'partial') return paint.yellow('succeeded (partly)');
  if (status === 'expected') return paint.dim('failed as it should');
  return status ? paint[STATUS_COLOURS[status]](status) : paint.dim('never run');
}

export function ago(timestamp: string): string {
  return `${formatDuration(Date.now() - Date.parse(timestamp)).replace(/\.\d| .*/, '')} ago`;
}

export function renderEvent(event: RunEvent, paint: Paint): string {
  const { type, data } = event;
  const text = printable(event.text);
  switch (type) {
    case 'output':
    case 'message':
    case 'node':
      return text;
    case 'result':
      return `${paint.bold('Result:')} ${text}`;
    case 'question':
    case 'user_message':
      return `${paint.bold(`${printable(speakerOf(event))}:`)}\n${quoted(text, paint)}`;
    case 'tool_call':
      return paint.cyan(`> ${shorten(text.replace(/\s+/g, ' '), MAX_TOOL_CALL_LENGTH)}`);
    case 'tool_result':
      return (data.isError ? paint.red : paint.dim)(text.replace(/^/gm, '  '));
    case 'error':
      return paint.red(`! ${text}`);
    case 'notice':
    case 'retry':
      return paint.yellow(`! ${text}`) + renderNextSteps(nextStepsOfEvent(event));
    default:
      return paint.dim(`- ${text}`);
  }
}

/** Each line is marked, so that none can pass for Runtree's own. */
export function quoted(text: string, paint: Paint): string {
  return printable(text).trimEnd().replace(/^/gm, paint.dim('  │ '));
}

export function renderFailure({ code, message, nextSteps }: Failure, paint: Paint): string {
  return `${paint.red(code)}: ${printable(message)}${renderNextSteps(nextSteps)}`;
}

export function renderSummary(run: Run, paint: Paint): string {
  const facts = [
    run.changes && describeChanges(run.changes),
    run.startedAt && runDuration(run),
    `cost ${formatTotalCost(run)}`,
  ];
  return [
    `Run ${shortId(run)} ${paintStatus(shownStatus(run), paint)}: ${facts.filter(Boolean).join(', ')}`,
    ...(run.message && !run.failure ? [printable(run.message)] : []),
    ...(run.failure ? [renderFailure(run.failure, paint)] : []),
    ...(stoppedForHelp(run) ? [`  runtree say ${shortId(run)} "<text>"`] : []),
    ...(run.pullRequest ? [`Pull request: ${printable(run.pullRequest.url)}`] : []),
    ...(run.branch && !run.pullRequest ? [`Branch: ${run.branch}`] : []),
    ...(run.changes?.files
      ? [paint.dim(`Review: runtree diff ${shortId(run)}   Bring in: runtree apply ${shortId(run)}`)]
      : []),
  ].join('\n');
}

export function table(rows: string[][]): string {
  const width = (cell = ''): number => stringWidth(cell);
  const widths = rows[0]?.map((_, column) => Math.max(...rows.map((row) => width(row[column])))) ?? [];
  const pad = (cell: string, column: number): string =>
    cell + ' '.repeat((widths[column] ?? 0) - width(cell));
  return rows.map((row) => row.map(pad).join('  ').trimEnd()).join('\n');
}

/** Names and values, leaving out those that have none. */
export function details(paint: Paint, fields: Record<string, string | null | undefined | false>): string {
  const present = Object.entries(fields).filter((field): field is [string, string] => Boolean(field[1]));
  const width = Math.max(...present.map(([name]) => name.length)) + 2;
  const indent = (value: string): string => value.trimEnd().replaceAll('\n', `\n${' '.repeat(width)}`);
  return present.map(([name, value]) => paint.dim(name.padEnd(width)) + indent(value)).join('\n');
}
