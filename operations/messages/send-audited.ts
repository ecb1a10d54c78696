import { validate } from '../../domain/common/refusal';
import { detailsOf } from '../../domain/people/audit';
import { type Message, MessageInput } from '../../domain/run/message';
import { audited } from '../people/audit';
import type { Requester } from '../runs/accept';
import type { Services } from '../services';
import { sendMessage, type SendOptions } from './send';

/** For a message that has not come through the API, which checks and audits its own. */
export function sendAudited(
  services: Services,
  requester: Requester,
  runId: string,
  input: Pick<MessageInput, 'text' | 'questionId'>,
  options?: SendOptions,
): Promise<Message> {
  const entry = { action: 'Send a message to an agent', subject: { id: runId }, details: detailsOf(input) };
  return audited(services, requester, entry, () =>
    sendMessage(services, requester, runId, validate(MessageInput, input), options),
  );
}
