// What someone means by what they type in a chat that has threads.
import { type Command, isCommandName, readCommand } from './commands';

const COMMAND = /^\/?(\w+)(?:\s+(.*))?$/s;
/** As Runtree shows a run's id. Fewer digits could be a word. */
const RUN_ID = /^[0-9a-f]{8}[0-9a-f-]*(\s|$)/i;
const LINK_CODE = /^\w{5}-\w{5}$/;

/** What is no command is answered with the help. */
export function readTyped(text: string): Command {
  return commandIn(text)?.command ?? readCommand('help', '');
}

/**
 * In the thread of a piece of work, most text is for its agent: "run the tests again" starts no workflow.
 * So a command there is one word, which is about `runId`, or goes on with an id or a code.
 */
export function readTypedInThread(text: string, runId: string): Command | undefined {
  const typed = commandIn(text);
  if (!typed) return undefined;
  const { command, rest } = typed;
  switch (command.name) {
    case 'status':
    case 'cancel':
    case 'restart':
      if (!rest) return readCommand(command.name, runId);
      return RUN_ID.test(rest) ? command : undefined;
    case 'answer':
    case 'say':
      return RUN_ID.test(rest) ? command : undefined;
    case 'link':
      return LINK_CODE.test(rest) ? command : undefined;
    case 'help':
      return rest ? undefined : command;
    case 'run':
    case 'task':
      return undefined;
  }
}

export function startsWork({ name }: Command): boolean {
  return name === 'run' || name === 'task' || name === 'restart';
}

function commandIn(text: string): { command: Command; rest: string } | undefined {
  const [, word = '', rest = ''] = COMMAND.exec(text) ?? [];
  const name = word.toLowerCase();
  return isCommandName(name) ? { command: readCommand(name, rest), rest } : undefined;
}
