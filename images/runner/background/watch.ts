import { decodeFrames } from '../../frames';
import { notify } from '../print';
import { signalEveryone } from '../process';
import { killCommands, readBackground } from './commands';
import { decide } from './decision';
import { Turn } from './turn';

/** Hundredths of a second of processor time, in a second. */
const MAX_QUIET_TICKS = 3;

/** Keeps a server that the agent has left running from holding the run. It checks once a second, and counts its checks as time. */
export class BackgroundWatch {
  /** Whether this watch ended the CLI, whose exit code then says nothing about its work. */
  endedCli = false;
  readonly #turn = new Turn();
  readonly #timer = setInterval(() => this.#look(), 1000);
  #wasTold = false;
  #silentSeconds = 0;
  #quietSeconds = 0;
  #cpuTicks = NaN;
  #commandCount = 0;

  constructor(private readonly idleSeconds: number) {}

  read(frames: string): void {
    this.#silentSeconds = 0;
    for (const { kind, text } of decodeFrames(frames)) if (kind === 'stdout') this.#turn.read(text);
    if (!this.#turn.isOver) this.#quietSeconds = 0;
  }

  close(): void {
    clearInterval(this.#timer);
  }

  #look(): void {
    this.#silentSeconds++;
    // The CLI got SIGTERM a second ago.
    if (this.endedCli) return signalEveryone('SIGKILL');
    if (!this.#turn.isOver) return;

    const { commands, cpuTicks } = readBackground();
    // The CLI needs a moment to tell the agent that a command has ended.
    const areSame = commands.length > 0 && commands.length === this.#commandCount;
    const isQuiet = areSame && Math.abs(cpuTicks - this.#cpuTicks) <= MAX_QUIET_TICKS;
    this.#quietSeconds = isQuiet ? this.#quietSeconds + 1 : 0;
    this.#cpuTicks = cpuTicks;
    this.#commandCount = commands.length;

    const decision = decide({
      onlyServers: commands.every(({ serves }) => serves),
      workedOn: this.#turn.workedOn,
      wasTold: this.#wasTold,
      quietSeconds: this.#quietSeconds,
      nearIdleLimit: this.#silentSeconds >= this.idleSeconds * 0.9 - 2,
    });
    if (decision === 'finish') {
      notify('The agent has answered, so the commands that it left idle in the background are stopped.');
      this.endedCli = true;
      signalEveryone('SIGTERM');
    } else if (decision === 'resume') {
      notify("The agent's background commands sat idle, so they are stopped and the agent is told.");
      this.#wasTold = true;
      killCommands(commands);
    }
  }
}
