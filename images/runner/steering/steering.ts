// What passes between a working agent and the people who run it: their messages, its questions, and its giving up.
import { setTimeout as delay } from 'node:timers/promises';
import { MESSAGE_HEADING } from '../../../domain/sandbox/asking';
import type { Job, Launch, RunnerExit } from '../../../domain/sandbox/sandbox';
import { decodeFrames } from '../../frames';
import { MESSAGE_HOOK } from '../../layout';
import { watchModelCalls } from '../model-calls';
import { provideCommand } from '../packages/commands';
import { notify } from '../print';
import type { Supervisor } from '../supervise';
import { Calls } from './calls';
import { hookText } from './hook-text';
import { Inbox } from './inbox';
import { type HookRequest, type Reply, type Request, serveRequests } from './socket';
import { StuckWatch } from './stuck-watch';

/** A CLI prints a call's result just before its next request, and either may reach the runner first. */
const OUTPUT_LAG_MS = 200;
/** CLIs write their conversation to disk in the background. */
const SAVE_MS = 500;
/** A subagent that has asked may finish, so that its report is kept, but it may not work on and on. */
const MAX_CALLS_SINCE_ENDING = 20;

const AFTER_ANSWER =
  'This came as you were finishing. Act on it, and then give your whole final answer again, since only your last one is kept.';
const AFTER_REFUSED_REPEAT =
  'Your CLI did not make your last call, since it repeated the four before it, and stopped any background commands. Go on with the task.';

export class Steering {
  /** How the run ends, as soon as no tool call is open. */
  ending?: RunnerExit;
  /** Called whenever the model accepts a call. */
  onAnswer?: () => void;
  readonly #calls = new Calls();
  readonly #inbox: Inbox;
  readonly #stuck: StuckWatch;
  #warning?: { text: string; forSubagent: boolean };
  #callsSinceEnding = 0;

  constructor(
    private readonly job: Job,
    private readonly settings: NonNullable<Job['steering']>,
    private readonly supervisor: Supervisor,
  ) {
    this.#inbox = new Inbox(job.messagesInPrompt);
    this.#stuck = new StuckWatch(job.limits.idleSeconds);
  }

  async begin(): Promise<void> {
    provideCommand(MESSAGE_HOOK, 'message-hook');
    await serveRequests((request) => this.#answer(request));
    watchModelCalls({
      hosts: this.settings.modelHosts,
      admit: () => this.#admit(),
      answered: () => {
        this.#inbox.markRead();
        this.onAnswer?.();
      },
    });
  }

  read(frames: string): void {
    for (const { kind, text, cut } of decodeFrames(frames)) {
      if (kind !== 'stdout') continue;
      if (cut) this.#calls.forgetOpen();
      for (const call of this.#calls.read(text)) {
        if (this.ending) this.#callsSinceEnding++;
        const alarm = this.#stuck.see(call);
        if (alarm && 'cause' in alarm) this.ending ??= { reason: 'stuck', detail: alarm.cause };
        else if (alarm) this.#warning = { text: alarm.warning, forSubagent: Boolean(call.parent) };
      }
    }
  }

  /** How to go on with the conversation after the CLI has ended, if there is a reason to. */
  nextLaunch({ reason, exitCode }: RunnerExit): Launch | undefined {
    const { refusedRepeat, sessionId = this.settings.sessionId } = this.#calls;
    if (this.ending || reason !== 'exited' || (exitCode !== 0 && !refusedRepeat)) return undefined;

    this.#calls.refusedRepeat = false;
    this.#calls.forgetOpen();
    this.#stuck.forgetJobs();
    this.#inbox.takeBack();
    // An agent that has answered is not stuck.
    if (!refusedRepeat) this.#warning = undefined;
    const news = [...this.#takeWarning(false), ...this.#inbox.take()];
    if (news.length === 0 && !refusedRepeat) return undefined;

    const { resume } = this.settings;
    const [program, ...args] = resume.command;
    const text = [MESSAGE_HEADING, ...news, refusedRepeat ? AFTER_REFUSED_REPEAT : AFTER_ANSWER].join('\n\n');
    return {
      ...resume,
      command: [program, ...args.map((arg) => arg.replace(this.settings.sessionId, sessionId))],
      stdin: (resume.stdin ?? '') + text,
    };
  }

  #answer(request: Request): Reply {
    if (request.action === 'take-messages') return { text: hookText(this.#newsFor(request)) };
    if (this.ending) return { refused: true, text: 'Your turn is ending already. Make no further call.' };
    if (request.action === 'give-up') {
      this.ending = { reason: 'gave_up', detail: request.reason };
      return { text: 'You have given up. End your turn now.' };
    }
    if (this.job.questionsLeft === 0) {
      return {
        refused: true,
        text: 'This run may ask no more questions. Decide yourself and say what you chose, or use `runtree give-up`.',
      };
    }
    this.ending = { reason: 'asked', question: request.question };
    return { text: 'Your question is sent. End your turn now: the answer comes as your next message.' };
  }

  #newsFor({ inSubagent, tool, isSaved }: HookRequest): string[] {
    // What a turn that is ending does not read goes into the next one's prompt.
    if (this.ending) return [];
    // A subagent gets no message, since its conversation ends with it.
    if (inSubagent || (tool !== undefined && !this.#calls.isOpen(tool))) return this.#takeWarning(true);
    return [...this.#takeWarning(false), ...(isSaved ? this.#inbox.take() : this.#inbox.preview())];
  }

  #takeWarning(forSubagent: boolean): string[] {
    if (this.#warning?.forSubagent !== forSubagent) return [];
    const { text } = this.#warning;
    this.#warning = undefined;
    notify(`The agent was warned: ${text}`);
    return [text];
  }

  /** A model call with no tool call open is the clean point: every result is in, and nothing new has begun. */
  async #admit(): Promise<boolean> {
    if (this.ending) {
      const { reason } = this.ending;
      await delay(OUTPUT_LAG_MS);
      if (!this.#calls.areOpen || reason === 'stuck' || this.#callsSinceEnding > MAX_CALLS_SINCE_ENDING) {
        setTimeout(() => this.supervisor.stop(reason), SAVE_MS);
        return false;
      }
    }
    if (!this.#calls.areOpen) this.#stuck.lookAtJobs();
    this.#inbox.markSent();
    return true;
  }
}
