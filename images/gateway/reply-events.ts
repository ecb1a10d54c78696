// What one event of a streamed reply says, or a whole reply that is no stream, in any dialect.
import { isRecord } from '../../domain/common/json';

type Event = Record<string, unknown>;

const BEFORE_OUTPUT = /^(message_start|ping|keepalive|response\.(created|queued|in_progress))$/;

/** Some events wrap the reply that they tell of. */
export function replyIn(event: Event): Event {
  return [event.message, event.response].find(isRecord) ?? event;
}

export function errorIn(event: Event): Record<string, unknown> | undefined {
  const { error } = replyIn(event);
  if (isRecord(error)) return error;
  if (error) return { message: error };
  return event.type === 'error' ? event : undefined;
}

export function isOutput({ type, choices }: Event): boolean {
  if (typeof type === 'string') return !BEFORE_OUTPUT.test(type);
  if (!Array.isArray(choices)) return true;
  // A chat completion opens with a chunk that names only the role.
  return choices
    .filter(isRecord)
    .some(
      ({ delta }) => !isRecord(delta) || Object.entries(delta).some(([key, part]) => key !== 'role' && part),
    );
}
