// One connection in Slack's Socket Mode. The caller makes the next: the library's own retries end in an unhandled rejection.
import type { SocketModeClient, SocketModeDispatcher } from '@slack/socket-mode';
import type { Dispatcher } from 'undici';
import { z } from 'zod';
import { MB, messageOf } from '../../domain/common/text';
import { rootCauseOf } from '../proxy';
import { type Endpoint, routeTo, SEND_TIMEOUT_MS, SendError } from './network';
import { clientOptions, explain, SILENT } from './slack-app';

export interface Envelope {
  body: unknown;
  /** Slack sends an event again unless this is called within three seconds. */
  ack: () => Promise<void>;
}

interface Listener {
  onOpen: () => void;
  onEnvelope: (envelope: Envelope) => void;
}

/** Slack gives about ten seconds' notice before it ends a connection. */
const NOTICE_MS = 15_000;
const PONG_WITHIN_MS = 15_000;
const TURNED_OFF = "Socket Mode has been turned off in the app's settings. Turn it on again";

const Disconnect = z.object({ type: z.literal('disconnect'), reason: z.string().optional() });

/**
 * Resolves when the next connection is due, and rejects if this one could not be made.
 * One that Slack has given notice of goes on taking envelopes until it ends, so there is no gap.
 */
export async function connectToSlack(
  endpoint: Endpoint<'slack_app'>,
  { onOpen, onEnvelope }: Listener,
  signal: AbortSignal,
): Promise<void> {
  const { SocketModeClient } = await import('@slack/socket-mode');
  signal.throwIfAborted();
  await new Promise<void>((resolve, reject) => {
    const ended = new AbortController();
    let isOpen = false;
    let timer = setTimeout(() => fail(new Error('No answer came in time')), SEND_TIMEOUT_MS);

    function end(error?: unknown): void {
      if (ended.signal.aborted) return;
      if (error instanceof Error) reject(error);
      else resolve();
      clearTimeout(timer);
      ended.abort();
      void client.disconnect();
    }
    function fail(cause: unknown): void {
      end(isOpen ? undefined : new SendError(`Slack could not be reached: ${messageOf(rootCauseOf(cause))}`));
    }
    function takeNotice(): void {
      resolve();
      clearTimeout(timer);
      timer = setTimeout(end, NOTICE_MS);
    }

    class Client extends SocketModeClient {
      protected override async onWebSocketMessage(
        ...frame: Parameters<SocketModeClient['onWebSocketMessage']>
      ): Promise<void> {
        try {
          const { data: notice } = Disconnect.safeParse(JSON.parse(frame[0] as string));
          if (!notice) await super.onWebSocketMessage(...frame);
          else if (notice.reason === 'link_disabled') end(new SendError(TURNED_OFF));
          else takeNotice();
        } catch {
          end(new SendError("The connection brought something that is not Slack's JSON"));
        }
      }
    }
    const client: SocketModeClient = new Client({
      appToken: endpoint.credentials.appToken,
      autoReconnectEnabled: false,
      clientPingTimeout: PONG_WITHIN_MS,
      clientOptions: clientOptions(endpoint),
      dispatcher: dispatcherFor(endpoint, ended.signal, fail),
      logger: SILENT,
    });
    client.on('slack_event', onEnvelope);
    client.on('disconnected', () => fail(new Error('It closed the connection at once')));
    signal.addEventListener('abort', () => end(), { signal: ended.signal });
    client.start().then(
      () => {
        isOpen = true;
        clearTimeout(timer);
        onOpen();
      },
      async (error: unknown) => end(await explain(error, 'appToken')),
    );
  });
}

/**
 * Takes the way that a channel's requests take, to an address that is known only once Slack has named it.
 * It also closes the socket, which the library does only for a dispatcher of its own, and reports why none was opened.
 */
function dispatcherFor(
  endpoint: Endpoint,
  ended: AbortSignal,
  onError: (error: unknown) => void,
): SocketModeDispatcher & { webSocketOptions: object } {
  return {
    webSocketOptions: { maxPayloadSize: 4 * MB, maxFragments: 4096 },
    dispatch(request: Dispatcher.DispatchOptions, handler: FetchHandler) {
      const watching: FetchHandler = {
        ...handler,
        onUpgrade(status, headers, socket) {
          if (ended.aborted) socket.destroy();
          else ended.addEventListener('abort', () => socket.destroy());
          return handler.onUpgrade.call(this, status, headers, socket);
        },
        onError(error) {
          onError(error);
          handler.onError.call(this, error);
        },
      };
      routeTo(new URL(request.origin ?? ''), endpoint)
        .then(({ dispatcher }) => dispatcher.dispatch(request, watching))
        .catch((error: unknown) => watching.onError(error as Error));
      return true;
    },
  };
}

/** What is used here of the handler that undici's WebSocket gives to a dispatcher. */
interface FetchHandler {
  onUpgrade: (status: number, headers: unknown, socket: { destroy: () => void }) => void;
  onError: (error: Error) => void;
}
