// Today in a terminal, with the command that each row asks for next.
import { oneLine } from '../domain/channel/message';
import { counted, shellWord } from '../domain/common/text';
import { describeLine } from '../domain/receipt/wording';
import { describeChanges } from '../domain/run/run';
import { SECTION_OF, SECTIONS, type Today, type Work } from '../domain/today/today';
import { mainFindingsOf, SECTION_NAMES, STATE_NAMES } from '../domain/today/wording';
import { isApproval } from '../domain/workflow/trail';
import { renderNextSteps } from './next-steps';
import type { Paint } from './output';
import { ago, formatTotalCost, shortId } from './render';

const MAX_TITLE_LENGTH = 80;
const MAX_DETAIL_LENGTH = 400;
/** Of a section that needs nobody. */
const FIRST_FEW = 10;

const COLOURS = {
  ready: 'green',
  questions: 'yellow',
  failed: 'red',
  working: 'cyan',
  landed: 'green',
  finished: 'dim',
} as const;

export function renderToday(today: Today, showsAll: boolean, paint: Paint): string {
  const sections = SECTIONS.filter((section) => today[section].length > 0).map((section) => {
    const rows = today[section];
    const isShort = !showsAll && ['working', 'landed', 'finished'].includes(section);
    const shown = isShort ? rows.slice(0, FIRST_FEW) : rows;
    return [
      paint.bold(paint[COLOURS[section]](`${SECTION_NAMES[section]} (${rows.length})`)),
      ...shown.flatMap((row, index) => [...renderRow(row, paint), ...renderOffer(row, rows, index, paint)]),
      ...(shown.length < rows.length
        ? [paint.dim(`  … and ${rows.length - shown.length} more: add --all`)]
        : []),
    ].join('\n');
  });
  if (today.isCut) sections.push('There is more work than this. `runtree runs` lists all of it.');
  return (
    sections.join('\n\n') || 'Nothing waits for you. Hand over a backlog with `runtree batch --label ready`.'
  );
}

function renderRow(work: Work, paint: Paint): string[] {
  const { state, title, runId, batch, question, pullRequest, changes, attempts, reason } = work;
  const facts = [
    !['offered', 'asking', 'failed', 'working', 'landed'].includes(state) && STATE_NAMES[state].toLowerCase(),
    batch && `${batch.key} of ${oneLine(batch.title, MAX_TITLE_LENGTH)}`,
    SECTION_OF[state] === 'ready' && changes && describeChanges(changes),
    attempts > 1 && counted(attempts, 'attempt'),
    work.totalCostUsd + work.unpricedRuns > 0 && formatTotalCost(work),
    ago(work.at),
  ].filter(Boolean);
  const said = question?.text ?? reason;
  const below = [
    // Marked, so that nobody's text can pass for a command.
    said && `${paint.dim('│')} ${oneLine(said, MAX_DETAIL_LENGTH)}`,
    ...(question?.choices ?? []).map((choice) => `${paint.dim('│')} - ${oneLine(choice, MAX_DETAIL_LENGTH)}`),
    ...mainFindingsOf(work).map((line) =>
      paint[line.level === 'good' ? 'green' : 'yellow'](oneLine(describeLine(line), MAX_DETAIL_LENGTH)),
    ),
    state === 'pull_request' && pullRequest && oneLine(pullRequest.url, MAX_DETAIL_LENGTH),
    ...nextCommands(work).map((command) => paint.cyan(command)),
  ].filter(Boolean);
  const id = runId ? shortId({ id: runId }) : ' '.repeat(8);
  return [
    `  ${paint.dim(id)}  ${oneLine(title, MAX_TITLE_LENGTH)}  ${paint.dim(facts.join(' · '))}`,
    ...below.map((line) => `            ${String(line)}`),
  ];
}

/** One decision lands them all, so it follows the last item that an approval offers. */
function renderOffer({ state, approval, batch }: Work, rows: Work[], index: number, paint: Paint): string[] {
  const isLast = !rows.slice(index + 1).some((row) => row.approval?.runId === approval?.runId);
  if (state !== 'offered' || !approval || !batch || !isLast) return [];
  const waivers = approval.waivers.map((name) => ` --waive ${shellWord(oneLine(name, MAX_TITLE_LENGTH))}`);
  const command = `runtree decide ${shortId({ id: approval.runId })} approve${waivers.join('')}`;
  return [
    ...(approval.message ? [`  ${paint.dim('│')} ${oneLine(approval.message, MAX_DETAIL_LENGTH)}`] : []),
    ...(approval.choices.some(isApproval)
      ? [`  ${paint.cyan(command)}  ${paint.dim('# lands them all; for some, add --items <key>,<key>')}`]
      : []),
  ];
}

export function nextCommands(work: Work): string[] {
  const { state, runId, batch, approval, question, nextSteps, pullRequest, changes } = work;
  const id = shortId({ id: runId ?? '' });
  if (question) return [`runtree answer ${shortId({ id: question.runId })} <text>`];
  if (state === 'approval' && approval) {
    const asked = shortId({ id: approval.runId });
    const decide = `runtree decide ${asked} ${approval.choices.some(isApproval) ? 'approve' : '<choice>'}`;
    return changes?.files ? [`runtree diff ${asked}`, decide] : ['runtree approvals', decide];
  }
  if (state === 'offered' || (state === 'done' && changes?.files)) return [`runtree diff ${id}`];
  if (state === 'working') return [`runtree logs ${id} --follow`];
  if (state !== 'failed' && state !== 'left_out') return [];

  if (pullRequest) return [`runtree say ${id} <text>`];
  if (batch) return [`runtree retry ${shortId(batch)} ${batch.key}`];
  const steps = renderNextSteps(nextSteps).split('\n  ').slice(1);
  return steps.length > 0 ? steps : [`runtree restart ${id}`];
}
