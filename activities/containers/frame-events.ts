import { CUT_MARKER, type EventDraft } from '../../domain/run/event';
import { parseJson } from '../../domain/common/json';
import { Frame, type RunnerExit } from '../../domain/sandbox/sandbox';
import type { Line } from '../../images/lines';
import type { Agent, StreamReader } from '../agents/agent';

/** It is not redacted, and an end frame that something else has written into would show it. */
const CARRIED_BUNDLE = /,"bundle":"[\w+/=]*"?/;

/** Turns a container's log into events. The same lines always give the same events. */
export class FrameReader {
  #stream?: StreamReader;

  /** Without an agent, the log is a command's. */
  constructor(agent: Agent | undefined) {
    this.#stream = agent?.reader();
  }

  /** Whether lines that are stored already must be read again, to make sense of the next. */
  get remembers(): boolean {
    return this.#stream !== undefined;
  }

  read(line: Line): EventDraft[] {
    const raw = line.bytes.toString();
    const frame = parseFrame(raw);
    if (!frame) return [{ type: 'debug', text: raw.replace(CARRIED_BUNDLE, '') }];

    const at = new Date(frame.at).toISOString();
    return this.#eventsOf(frame).map((event) => ({ ...event, at }));
  }

  /** What the agent's reader has held back. */
  end(): EventDraft[] {
    const events = this.#stream?.end() ?? [];
    this.#stream = undefined;
    return events;
  }

  #eventsOf(frame: Frame): EventDraft[] {
    switch (frame.kind) {
      case 'stdout':
      case 'stderr':
      case 'setup': {
        const text = frame.cut ? frame.text + CUT_MARKER : frame.text;
        const { kind, more = [] } = frame;
        const stream = kind === 'stdout' && this.#stream;
        if (stream) return [text, ...more].flatMap((line) => stream.read(line));
        return [{ type: 'output', text, more, data: { stream: kind } }];
      }
      case 'notice':
      case 'debug':
        return [{ type: frame.kind, text: frame.text, ...(frame.misfit && { data: { misfit: true } }) }];
      case 'read':
        return [
          {
            type: 'debug',
            text: 'The model has accepted a call with new messages',
            data: { read: frame.ids },
          },
        ];
      case 'end':
        return [
          ...this.end(),
          { type: 'exit', text: describe(frame.ending), data: { ...frame.ending, detail: undefined } },
        ];
    }
  }
}

export function parseFrame(line: string): Frame | undefined {
  return Frame.safeParse(parseJson(line)).data;
}

function describe({ reason, exitCode, detail }: RunnerExit): string {
  if (reason === 'asked') return 'Ended its turn with a question';
  return reason === 'exited' ? `Exited with code ${String(exitCode)}` : (detail ?? `Ended early: ${reason}`);
}
