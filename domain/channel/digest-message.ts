// Today as one message. Every section keeps its heading and count, however little room there is.
import { KB } from '../common/text';
import { formatTotalCost, shortId } from '../run/figures';
import { SECTIONS, type Today, type Work } from '../today/today';
import { SECTION_NAMES, STATE_NAMES, summarizeToday, warningsOf } from '../today/wording';
import type { ChannelKind } from './kinds';
import type { ChannelEvent } from './notification';
import { type Message, oneLine } from './message';

/** Messages that waited for the digest, and that none of its rows tells of. Those that say the same are one. */
export interface OtherNews {
  event: ChannelEvent;
  headline: string;
  title: string;
  reason: string | null;
  count: number;
}

interface Block {
  heading: string;
  entries: string[];
}

/** Each service's limit, less the headline and the link. */
const ROOM: Record<ChannelKind, number> = {
  discord: 1600,
  slack: 3000,
  slack_app: 3000,
  telegram: 3700,
  email: 64 * KB,
  webhook: 64 * KB,
};

const MAX_TITLE_LENGTH = 60;
const MAX_DETAIL_LENGTH = 110;

/** Undefined if there is nothing to tell. */
export function digestMessage(
  kind: ChannelKind,
  today: Today,
  others: OtherNews[],
  publicUrl: string,
): Message | undefined {
  const blocks = [
    ...SECTIONS.map((section) => ({ heading: SECTION_NAMES[section], entries: today[section].map(entryOf) })),
    { heading: 'Other news', entries: others.map(entryOfOther) },
  ].filter(({ entries }) => entries.length > 0);
  if (blocks.length === 0) return undefined;
  return {
    headline: `Today: ${summarizeToday(today) || 'nothing waits for you'}`,
    text: fitted(blocks, ROOM[kind]),
    links: [{ label: 'Open', url: `${publicUrl}/today` }],
  };
}

/** The blocks take turns, so a long one cannot crowd out the others. */
function fitted(blocks: Block[], room: number): string {
  const shown = blocks.map((block) => ({ ...block, count: 0 }));
  const write = (): string =>
    shown
      .map(({ heading, entries, count }) => {
        const rest = count > 0 && count < entries.length ? [`… and ${entries.length - count} more`] : [];
        return [`${heading} (${entries.length})`, ...entries.slice(0, count), ...rest].join('\n');
      })
      .join('\n\n');

  let left = room - write().length - blocks.length * '\n… and 9999 more'.length;
  for (let turn = 0; shown.some(({ count }) => count === turn); turn++) {
    for (const block of shown) {
      const entry = block.count === turn ? block.entries[turn] : undefined;
      if (entry === undefined || entry.length >= left) continue;
      left -= entry.length + 1;
      block.count++;
    }
  }
  return write();
}

function entryOf(work: Work): string {
  const { state, title, approval, question, pullRequest, reason } = work;
  // A chat's commands take these ids.
  const runId = approval?.runId ?? question?.runId;
  const facts = [
    runId && shortId({ id: runId }),
    pullRequest && `pull request ${pullRequest.number}`,
    ['unchanged', 'rejected', 'closed', 'cancelled'].includes(state) && STATE_NAMES[state].toLowerCase(),
    work.totalCostUsd > 0 && formatTotalCost(work),
  ].filter(Boolean);
  const warnings = warningsOf(work).map(({ text }) => `${text}.`);
  return entry(
    oneLine(title, MAX_TITLE_LENGTH) + (facts.length > 0 ? ` (${facts.join(', ')})` : ''),
    question?.text ?? (warnings.length > 0 ? `! ${warnings.join(' ')}` : reason),
  );
}

function entryOfOther({ headline, title, reason, count }: OtherNews): string {
  return entry(
    `${headline}: ${oneLine(title, MAX_TITLE_LENGTH)}${count > 1 ? ` (${count} times)` : ''}`,
    reason,
  );
}

function entry(line: string, detail: string | null): string {
  return `• ${line}${detail ? `\n  ${oneLine(detail, MAX_DETAIL_LENGTH)}` : ''}`;
}
