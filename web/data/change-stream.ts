// A browser allows six connections to a host, so its tabs elect one to hold the stream and tell the others.
import { BroadcastChannel, createLeaderElection } from 'broadcast-channel';
import { type Changes, HEARTBEAT_MS } from '../../domain/run/change';
import { api } from './api';

export type Update = Changes | 'lost';

const RECONNECT_MS = 1000;

/** Returns the function that stops listening. */
export function listen(onUpdate: (update: Update) => void): () => void {
  const channel = new BroadcastChannel<Update>('runtree-changes');
  const elector = createLeaderElection(channel);
  let disconnect = (): void => undefined;

  channel.onmessage = onUpdate;
  void elector.awaitLeadership().then(() => {
    if (channel.isClosed) return;
    disconnect = connect((update) => {
      onUpdate(update);
      void channel.postMessage(update);
    });
  });
  return () => {
    disconnect();
    void channel.close();
  };
}

/** An EventSource gives up on an error status and never notices a dead connection, so this does the reconnecting. */
function connect(onUpdate: (update: Update) => void): () => void {
  let source: EventSource;
  let timer: number;

  const after = (ms: number, act: () => void): void => {
    clearTimeout(timer);
    timer = window.setTimeout(act, ms);
  };
  const reconnect = (): void => {
    source.close();
    onUpdate('lost');
    after(RECONNECT_MS, open);
  };
  const open = (): void => {
    source = new EventSource(api.urlOf('GET /changes'));
    source.onerror = reconnect;
    source.onmessage = ({ data }: MessageEvent<string>) => {
      after(3 * HEARTBEAT_MS, reconnect);
      onUpdate(JSON.parse(data) as Changes);
    };
    after(3 * HEARTBEAT_MS, reconnect);
  };

  open();
  return () => {
    clearTimeout(timer);
    source.close();
  };
}
