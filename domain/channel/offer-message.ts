// How a batch's approval reads in a chat or a mail.
import type { Batch, BatchItem } from '../batch/batch';
import {
  type BatchApproval,
  describeApproving,
  describeUnverified,
  type Destination,
  waiversFor,
  warningsOf,
} from '../batch/ticking';
import { paragraphs, shorten } from '../common/text';
import type { Message } from './message';

const MAX_TITLE_LENGTH = 100;

/** A button lands the whole offer as it was verified. So there is none where a person has more to say than yes. */
export function withOffer(message: Message, approval: BatchApproval, batch: Batch, to: Destination): Message {
  const { offer, choices } = approval.spec;
  const offered = batch.items.filter(({ isOffered }) => isOffered);
  const approving = describeApproving(to, offered.length, offer.items.length);
  const hasButtons =
    message.approval && offered.length === offer.items.length && waiversFor(offer).length === 0;
  // If the list is cut, the warnings stay.
  const lines = offered.toSorted((a, b) => warningsOf(b).length - warningsOf(a).length).map(linesOf);
  return {
    ...message,
    text: paragraphs(
      message.text,
      offer.unverified.length > 0 && describeUnverified(offer),
      !hasButtons && 'Open Runtree to decide.',
      `${approving}:\n${lines.join('\n')}`,
    ),
    approval: hasButtons
      ? {
          runId: approval.id,
          choices: choices.map((each) => (each === 'approve' ? approving : 'Reject all')),
        }
      : undefined,
  };
}

function linesOf(item: BatchItem): string {
  const title = shorten(item.title.replace(/\s+/g, ' '), MAX_TITLE_LENGTH);
  return [`- ${title} (${item.key})`, ...warningsOf(item)].join('\n  ');
}
