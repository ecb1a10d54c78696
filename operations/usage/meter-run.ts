import { describeTokens, formatUsd } from '../../domain/usage/budget';
import { type EventDraft, sanitize } from '../../domain/run/event';
import { inTurn, type Turn } from '../../domain/run/turn';
import type { JournalEntry } from '../../domain/network/gateway';
import type { Redact } from '../../domain/secret/redaction';
import { storable } from '../../domain/common/text';
import { appendEvents, readCursor } from '../../store/events';
import { recordHalt } from '../../store/run-state';
import { lockRun } from '../../store/runs';
import { addCalls } from '../../store/spending';
import type { Services } from '../services';

const SOURCE = 'gateway';

/** Stores what is new in the gateway's journal of a turn. Events, costs and cursor move together, so nothing counts twice. */
export async function recordJournal(
  { db }: Services,
  turn: Turn,
  journal: JournalEntry[],
  redact: Redact,
): Promise<void> {
  if (journal.length === 0) return;
  const runId = turn.id;
  const source = inTurn(turn, SOURCE);
  await db.$transaction(async (tx) => {
    const run = await lockRun(tx, runId);
    const cursor = await readCursor(tx, runId, source);
    const entries = journal.slice(cursor);
    const events = entries.map((entry, index) => ({
      ...sanitize(eventOf(entry, run.projectId), redact),
      at: entry.at,
      position: cursor + index + 1,
    }));
    await appendEvents(tx, runId, { source, through: journal.length, events });
    // The agent writes the model's name, so it may hold anything.
    const calls = entries
      .filter((entry) => entry.kind === 'call')
      .map((call) => ({ ...call, model: storable(redact(call.model)) }));
    await addCalls(tx, run, calls);

    const halted = entries.find((entry) => entry.kind === 'halt');
    if (!halted) return;
    const { kind, at, cause, ...halt } = halted;
    await recordHalt(tx, runId, { ...halt, cause: storable(redact(cause)) });
  });
}

function eventOf(entry: JournalEntry, projectId: string): EventDraft {
  switch (entry.kind) {
    case 'call': {
      const { kind, at, id, usage, ...call } = entry;
      const { model, costUsd, estimated } = call;
      const { calls, ...tokens } = usage;
      const cost = costUsd === null ? 'unpriced' : formatUsd(costUsd);
      return {
        type: 'usage',
        text: `${model}: ${estimated ? 'about ' : ''}${describeTokens(tokens)}, ${cost}`,
        data: { reportedBy: SOURCE, ...call, ...tokens },
      };
    }
    case 'failed': {
      const { model, cloud, startedAt, status, code } = entry;
      return {
        type: 'debug',
        text: `A call to ${model} failed (${code})`,
        data: { reportedBy: SOURCE, model, cloud, startedAt, status, errorCode: code },
      };
    }
    case 'retry':
      return { type: 'retry', text: entry.text, data: { status: entry.status } };
    case 'refused':
      return { type: 'notice', text: entry.text, data: { refusedHost: entry.rule, projectId } };
    case 'halt':
      return { type: 'error', text: entry.cause, data: { failureCode: entry.code } };
  }
}
