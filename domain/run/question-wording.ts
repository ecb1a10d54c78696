// Questions and messages in words that fit a page, a chat, a terminal and an issue.
import type { Message, Question } from './message';

/** In the agent's words. Empty for a question with neither choices nor a default. */
export function listChoices({ choices, default: fallback }: Question): string {
  const lines = choices.map((choice) => `- ${choice}${choice === fallback ? ' (default)' : ''}`);
  if (fallback !== null && !choices.includes(fallback)) lines.push(`Default: ${fallback}`);
  return lines.join('\n');
}

/** In Runtree's own words. */
export function describeDeadline(
  { deadline, default: fallback }: Question,
  moment = `${deadline.slice(0, 16).replace('T', ' ')} UTC`,
): string {
  return `Without an answer by ${moment}, ${fallback === null ? 'the run fails' : 'the default is taken'}.`;
}

export function describeReading({ status }: Pick<Message, 'status'>): string {
  return { unread: 'Not read yet', read: 'Read by the agent', missed: 'Not read: the run ended first' }[
    status
  ];
}
