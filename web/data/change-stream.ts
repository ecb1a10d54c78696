// A browser allows six connections to a host, so its tabs elect one to hold the stream and tell the others.
import { BroadcastChannel, createLeaderElection } from 'broadcast-channel';
import { type Changes, HEARTBEAT_MS } from '../../domain/run/change';
import { api } from './api';

export type StreamMessage = Changes | 'lost';

const RECONNECT_MS = 1000;

/** Returns the function that stops listening. */
export function listen(onMessage: (message: StreamMessage) => void): () => void {
  const channel = new BroadcastChannel<StreamMessage>('runtree-changes');
  const elector = createLeaderElection(channel);
  let disconnect = (): void => undefined;

  channel.onmessage = onMessage;
  void elector.awaitLeadership().then(() => {
    if (channel.isClosed) return;
    disconnect = connect((message) => {
      onMessage(message);
      void channel.postMessage(message);
    });
  });
  return () => {
    disconnect();
    void channel.close();
  };
}

/** An EventSource gives up on an error status and never notices a dead connection, so this does the reconnecting. */
function connect(onMessage: (message: StreamMessage) => void): () => void {
  let source: EventSource;
  let timer: number;

  const after = (ms: number, act: () => void): void => {
    clearTimeout(timer);
    timer = window.setTimeout(act, ms);
  };
  const reconnect = (): void => {
    source.close();
    onMessage('lost');
    after(RECONNECT_MS, open);
  };
  const open = (): void => {
    source = new EventSource(api.urlOf('GET /changes'));
    source.onerror = reconnect;
    source.onmessage = ({ data }: MessageEvent<string>) => {
      after(3 * HEARTBEAT_MS, reconnect);
      onMessage(JSON.parse(data) as Changes);
    };
    after(3 * HEARTBEAT_MS, reconnect);
  };

  open();
  return () => {
    clearTimeout(timer);
    source.close();
  };
}
