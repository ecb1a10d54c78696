// The `runtree` command of a sandbox.
import { parseArgs } from 'node:util';
import { type Asked, MAX_ASKED_LENGTH, MAX_CHOICE_LENGTH, MAX_CHOICES } from '../../../domain/sandbox/asking';
import { askRunner, type Request } from './socket';

const USAGE = `Usage:
  runtree ask "<question>" [--choice <answer>]... [--default <answer>]
      Ends your turn. A person's answer comes as your next message, and your work is kept.
      The default is taken if nobody answers in time.
  runtree give-up "<why>"
      Fails the task. Your work is kept, and is not published.`;

const NO_AGENT =
  'A gate or a shell cannot ask or give up. To fail a gate, print the reason, and exit with 1.';

export async function runCommand(): Promise<void> {
  const args = process.argv.slice(3);
  if (args[0] === 'help' || args.includes('--help') || args.includes('-h')) return console.log(USAGE);

  const reply = await askRunner(requestOf(args));
  if (!reply || reply.refused) throw new Error(reply?.text ?? NO_AGENT);
  console.log(reply.text);
}

export function requestOf([action, ...args]: string[]): Request {
  try {
    if (action === 'ask') return { action, question: questionOf(args) };
    if (action !== 'give-up') {
      throw new Error(action ? `There is no command "${action}" here.` : 'Name a command.');
    }
    return { action, reason: oneText('reason', parseArgs({ args, allowPositionals: true }).positionals) };
  } catch (cause) {
    throw new Error(`${(cause as Error).message}\n\n${USAGE}`, { cause });
  }
}

function questionOf(args: string[]): Asked {
  const { positionals, values } = parseArgs({
    args,
    allowPositionals: true,
    options: { choice: { type: 'string', multiple: true }, default: { type: 'string' } },
  });
  const text = oneText('question', positionals);
  const choices = [...new Set(values.choice?.map((choice) => within(MAX_CHOICE_LENGTH, 'choice', choice)))];
  if (choices.length > MAX_CHOICES) throw new Error(`Give at most ${MAX_CHOICES} choices.`);
  if (values.default === undefined) return { text, choices, default: null };

  const fallback = within(MAX_CHOICE_LENGTH, 'default', values.default);
  if (choices.length > 0 && !choices.includes(fallback)) {
    throw new Error('The default must be one of the choices.');
  }
  return { text, choices, default: fallback };
}

function oneText(name: string, [text, ...more]: string[]): string {
  if (text === undefined || more.length > 0) throw new Error(`Give the ${name} as one argument, in quotes.`);
  return within(MAX_ASKED_LENGTH, name, text);
}

function within(maxLength: number, name: string, given: string): string {
  const text = given.trim();
  if (!text) throw new Error(`The ${name} is empty.`);
  if (text.length > maxLength) throw new Error(`A ${name} may have at most ${maxLength} characters.`);
  return text;
}
