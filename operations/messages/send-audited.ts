import { validate } from '../../domain/common/refusal';
import { type Message, MessageInput } from '../../domain/run/message';
import { audited } from '../people/audit';
import type { Requester } from '../runs/accept';
import type { Services } from '../services';
import { sendMessage } from './send';

/** For a message that has not come through the API, which checks and audits its own. */
export function sendAudited(
  services: Services,
  requester: Requester,
  runId: string,
  input: Pick<MessageInput, 'text' | 'questionId'>,
): Promise<Message> {
  return audited(services, requester, { action: 'Send a message to an agent', subject: { id: runId } }, () =>
    sendMessage(services, requester, runId, validate(MessageInput, input)),
  );
}
