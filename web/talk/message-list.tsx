import clsx from 'clsx';
import { CheckCheck, Clock, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { plain } from '../../domain/channel/message';
import { counted } from '../../domain/common/text';
import type { Message } from '../../domain/run/message';
import { describeReading } from '../../domain/run/question-wording';

const STYLES = {
  unread: { icon: Clock, text: 'text-waiting' },
  read: { icon: CheckCheck, text: 'text-muted' },
  missed: { icon: TriangleAlert, text: 'text-failed' },
};

/** Each message with whether it was read. It stays scrolled to the latest, and the log has the whole texts. */
export function MessageList({ messages, runId }: { messages: Message[]; runId: string }): ReactNode {
  if (messages.length === 0) return null;
  return (
    <div
      role="group"
      aria-label="Messages"
      tabIndex={0}
      className="flex max-h-16 flex-col-reverse overflow-y-auto md:max-h-24"
    >
      <ol aria-live="polite" className="space-y-0.5">
        {messages.map((message) => (
          <MessageRow key={message.id} message={message} runId={runId} />
        ))}
      </ol>
    </div>
  );
}

function MessageRow({ message, runId }: { message: Message; runId: string }): ReactNode {
  const { kind, author, comments, status } = message;
  const { icon: Icon, text } = STYLES[status];
  const words = [plain(message.text), comments.length > 0 && `(${counted(comments.length, 'comment')})`];
  return (
    <li className="flex items-center gap-2 text-xs leading-5">
      <span className="max-w-1/4 shrink-0 truncate font-semibold">
        {kind === 'default' ? 'Default' : author}
      </span>
      <span className="min-w-0 flex-1 truncate">{words.filter(Boolean).join(' ')}</span>
      {kind === 'follow_up' && message.runId !== runId && (
        <Link to={`/runs/${message.runId}`} className="shrink-0 link">
          Follow-up
        </Link>
      )}
      <span className={clsx('flex shrink-0 items-center gap-1', text)}>
        <Icon size={13} />
        {describeReading(message)}
      </span>
    </li>
  );
}
