// What someone means by what they type in a chat that has threads.
import { type Command, isCommandName, readCommand } from './commands';

const COMMAND = /^\/?(\w+)(?:\s*[.!?]+|\s+(.*))?$/s;
/** A short one needs a digit, or it could be a word. */
const RUN_ID = /^(?=[a-f]{8}|[a-f]*\d)[0-9a-f][0-9a-f-]{3,}(\s|$)/i;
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

/** People also say "yes" or "done" to each other, so any other choice is made only with a mention. */
export function decidesWithoutMention(text: string): boolean {
  return /^(approve|reject)[.!]?$/i.test(text);
}

/** Taken as a change to make, such a text would do the opposite of what was meant. */
export function soundsLikeApproval(text: string): boolean {
  return /^\W*(approved?|lgtm|looks good)\b/i.test(text);
}

export function startsWork({ name }: Command): boolean {
  return name === 'run' || name === 'task' || name === 'restart';
}

function commandIn(text: string): { command: Command; rest: string } | undefined {
  const [, word = '', rest = ''] = COMMAND.exec(text) ?? [];
  const name = word.toLowerCase();
  return isCommandName(name) ? { command: readCommand(name, rest), rest } : undefined;
}
