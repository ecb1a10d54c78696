import {
  afterCall,
  END_AFTER_CALLS,
  LONGEST_CYCLE,
  NO_REPEATS,
  type Repeats,
  sameness,
  WARN_AFTER_CALLS,
} from '../../../domain/agent/stuck';
import { awakeMs } from '../../../domain/common/awake-time';
import { readJobs, readSessions } from '../background/commands';
import type { FinishedCall } from './calls';
import { hashOf, hashOfWork } from './hashes';

export type Alarm = { warning: string } | { cause: string };

const MAX_QUOTED_COMMAND = 150;

/** Applies the rule for being stuck to the agent and to each of its subagents. */
export class StuckWatch {
  readonly #threads = new Map<string, { repeats: Repeats; subjects: string[] }>();
  /** The CLI's own helpers, such as MCP servers, are there before its first model call. */
  #ownSessions?: Set<number>;
  #jobs = { state: '', since: 0 };

  constructor(private readonly idleSeconds: number) {}

  /** Call it between tool calls, when any command that still runs is in the background. */
  lookAtJobs(): void {
    this.#ownSessions ??= readSessions();
    const state = readJobs(this.#ownSessions)
      .map(({ pid, cpuTicks }) => `${pid}:${cpuTicks}`)
      .join();
    if (state !== this.#jobs.state) this.#jobs = { state, since: awakeMs() };
  }

  /** For when the CLI is started again. */
  forgetJobs(): void {
    this.#ownSessions = undefined;
  }

  see(call: FinishedCall): Alarm | undefined {
    // The agent may be waiting for a quiet build.
    if (this.#jobs.state && awakeMs() - this.#jobs.since < this.idleSeconds * 1000) return undefined;

    const before = this.#threads.get(call.parent ?? '') ?? { repeats: NO_REPEATS, subjects: [] };
    const hash = hashOf(sameness(call));
    // Looking at the files takes time, and few calls are repeats.
    const mayRepeat = before.repeats.recent.slice(-LONGEST_CYCLE).some((step) => step.call === hash);
    const { repeats, finding } = afterCall(before.repeats, {
      call: hash,
      work: mayRepeat ? hashOfWork() : undefined,
    });
    const subjects = [...before.subjects, subjectOf(call)].slice(-LONGEST_CYCLE);
    this.#threads.set(call.parent ?? '', { repeats, subjects });
    if (!finding) return undefined;

    const cycle = subjects.slice(-finding.period).join(', ');
    if (finding.verdict === 'stuck') {
      return {
        cause: `The agent's last ${END_AFTER_CALLS} calls repeated this, with the same results: ${cycle}`,
      };
    }
    return {
      warning: `You seem to be stuck: your last ${WARN_AFTER_CALLS} calls repeated this, with the same results: ${cycle}. If that goes on, the run will be ended. Try something else, or use \`runtree ask\` or \`runtree give-up\`. To wait for something, wait inside one command.`,
    };
  }
}

/** A long command is left out and not cut, since half of a secret would escape redaction. */
function subjectOf({ name, input }: FinishedCall): string {
  const { command } = { ...(input as { command?: unknown }) };
  return typeof command === 'string' && command.length <= MAX_QUOTED_COMMAND ? `\`${command}\`` : name;
}
