// What the CLI and the worker agree on. They speak HTTP/2 over the bytes that the API passes between them.
import { KB, MB } from '../common/text';

export const SHELL_PATHS = {
  /** Once for each shell. The request's body is the input, and the answer's is the output. */
  terminal: '/terminal',
  /** Pushed with a terminal that has no size, and so is made of pipes. */
  errors: '/errors',
  resize: '/resize',
  /** One for each connection. It is answered with 502 if nothing listens on the port. */
  port: '/port',
};

/** What one stream may have under way. Small, since Ctrl-C has to wait for it. */
export const STREAM_WINDOW_BYTES = 256 * KB;
/** What all streams together may have under way. Input stays below the 1 MB that proxies allow a request by default. */
export const WINDOW_BYTES = { input: 512 * KB, output: 2 * MB };

export const HEARTBEAT_MS = 5000;
/** An end from which nothing is heard for this long is taken to be gone. */
export const SILENCE_MS = 30_000;
