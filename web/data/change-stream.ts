// A browser allows six connections to a host, so its tabs elect one to hold the stream and tell the others.
import { BroadcastChannel, createLeaderElection } from 'broadcast-channel';
import { type Changes, HEARTBEAT_MS } from '../../domain/run/change';
import { api } from './api';

export type News = Changes | 'lost';

const RECONNECT_MS = 1000;

/** Returns the function that stops listening. */
export function listen(onNews: (news: News) => void): () => void {
  const channel = new BroadcastChannel<News>('runtree-changes');
  const elector = createLeaderElection(channel);
  let disconnect = (): void => undefined;

  channel.onmessage = onNews;
  void elector.awaitLeadership().then(() => {
    if (channel.isClosed) return;
    disconnect = connect((news) => {
      onNews(news);
      void channel.postMessage(news);
    });
  });
  return () => {
    disconnect();
    void channel.close();
  };
}

/** An EventSource gives up on an error status and never notices a dead line, so this does the reconnecting. */
function connect(tell: (news: News) => void): () => void {
  let source: EventSource;
  let timer: number;

  const after = (ms: number, act: () => void): void => {
    clearTimeout(timer);
    timer = window.setTimeout(act, ms);
  };
  const lose = (): void => {
    source.close();
    tell('lost');
    after(RECONNECT_MS, open);
  };
  const open = (): void => {
    source = new EventSource(api.urlOf('GET /changes'));
    source.onerror = lose;
    source.onmessage = ({ data }: MessageEvent<string>) => {
      after(3 * HEARTBEAT_MS, lose);
      tell(JSON.parse(data) as Changes);
    };
    after(3 * HEARTBEAT_MS, lose);
  };

  open();
  return () => {
    clearTimeout(timer);
    source.close();
  };
}
