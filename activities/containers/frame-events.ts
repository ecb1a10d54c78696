import { CUT_MARKER, type EventDraft } from '../../domain/event';
import { parseJson } from '../../domain/json';
import { type Ending, Frame } from '../../domain/sandbox';
import type { Line } from '../../images/lines';
import type { Agent } from '../agents/agent';

/** The events of one line of a container's log. Each depends on that line alone, so reading can resume anywhere. */
export function eventsOfLine(agent: Agent, line: Line): EventDraft[] {
  const raw = line.bytes.toString();
  const frame = Frame.safeParse(parseJson(raw)).data;
  if (!frame) return [{ type: 'debug', text: raw }];

  const at = new Date(frame.at).toISOString();
  return eventsOfFrame(agent, frame).map((event) => ({ ...event, at }));
}

function eventsOfFrame(agent: Agent, frame: Frame): EventDraft[] {
  switch (frame.kind) {
    case 'stdout':
    case 'stderr':
      return agent.read(frame.kind, frame.cut ? frame.text + CUT_MARKER : frame.text);
    case 'notice':
    case 'debug':
      return [{ type: frame.kind, text: frame.text }];
    case 'end':
      return [{ type: 'exit', text: describe(frame.ending), data: { ...frame.ending, detail: undefined } }];
  }
}

function describe({ reason, exitCode, detail }: Ending): string {
  return reason === 'exited' ? `Exited with code ${String(exitCode)}` : (detail ?? `Ended early: ${reason}`);
}
