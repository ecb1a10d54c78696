// Tells from the output of Claude Code or Copilot CLI whether the agent's turn is over.
import { unlessItThrows } from '../unless-it-throws';

interface Line {
  type?: string;
  subtype?: string;
  tasks?: { task_type?: string }[];
  message?: { content?: { type?: string; input?: { run_in_background?: unknown } }[] };
  data?: { arguments?: { mode?: unknown } };
}

export class Turn {
  /** Whether it has used a tool since it last put a command in the background. */
  workedOn = false;
  #answered = false;
  #subagents = 0;

  /** It has answered, and only a background command could give it more to do. */
  get isOver(): boolean {
    return this.#answered && this.#subagents === 0;
  }

  read(text: string): void {
    // A line of another shape says nothing of the turn.
    unlessItThrows(() => this.#take(JSON.parse(text) as Line));
  }

  #take({ type = '', subtype = '', tasks = [], message, data }: Line): void {
    switch (type === 'system' ? subtype : type) {
      case 'init':
      case 'assistant.turn_start':
        this.#answered = false;
        break;
      case 'result':
      case 'assistant.idle':
        this.#answered = true;
        break;
      case 'assistant': {
        const call = message?.content?.findLast((block) => block.type === 'tool_use');
        if (call) this.workedOn = !call.input?.run_in_background;
        break;
      }
      case 'tool.execution_start':
        this.workedOn = data?.arguments?.mode !== 'async';
        break;
      case 'background_tasks_changed':
        this.#subagents = tasks.filter((task) => task.task_type !== 'local_bash').length;
        break;
      case 'subagent.started':
        this.#subagents++;
        break;
      case 'subagent.completed':
      case 'subagent.failed':
        this.#subagents--;
    }
  }
}
