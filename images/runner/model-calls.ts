// All of a sandbox's traffic passes the runner, which can so tell when the agent calls its model, and hold the call.
import { type Readable, Transform } from 'node:stream';
import { GATEWAY_URL, MODEL_ROUTE } from '../layout';

export interface ModelCallWatcher {
  /** Where an agent that signs in by itself finds its model. Those calls are encrypted, so any data counts as one. */
  hosts: string[];
  /** A call waits for this. With false, it is never sent. */
  admit(): Promise<boolean>;
  answered(): void;
}

let watcher: ModelCallWatcher | undefined;

export function watchModelCalls(by: ModelCallWatcher): void {
  watcher = by;
}

/** Passes a program's data on to the gateway, and tells the watcher of the model calls in it. */
export function modelCallGate(gateway: Readable): Transform {
  let isTunnel = false;
  let awaitsAnswer = false;
  gateway.on('data', (chunk: Buffer) => {
    if (awaitsAnswer && (isTunnel || startOf(chunk).startsWith('HTTP/1.1 200'))) watcher?.answered();
    awaitsAnswer = false;
  });

  return new Transform({
    transform(chunk: Buffer, _, pass) {
      const [method, target = ''] = startOf(chunk).replace(GATEWAY_URL, '').split(' ');
      const isCall = isTunnel || (method === 'POST' && target.startsWith(`${MODEL_ROUTE}/`));
      if (method === 'CONNECT') {
        isTunnel = watcher?.hosts.some((host) => target.endsWith(`${host.replace('*', '')}:443`)) ?? false;
      }
      if (!isCall || !watcher) return pass(null, chunk);
      void watcher.admit().then((isAdmitted) => {
        awaitsAnswer = isAdmitted;
        if (isAdmitted) pass(null, chunk);
      });
    },
  });
}

function startOf(chunk: Buffer): string {
  return chunk.toString('latin1', 0, 300);
}
