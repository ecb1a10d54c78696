import type { Duplex } from 'node:stream';

/**
 * Passes bytes both ways, and those from `near` through `filter`. When one side closes, the other is first sent all
 * that it is owed. Node's `pipeline` would destroy it at once, and cut the end off a download that is read slowly.
 */
export function joinConnections(near: Duplex, far: Duplex, filter?: Duplex): void {
  filter?.on('error', () => near.destroy());
  if (filter) copy(filter, far);
  pass(near, filter ?? far, far);
  pass(far, near, near);
}

function pass(from: Duplex, to: Duplex, receiver: Duplex): void {
  const closeReceiver = (): void => {
    // It may not read on until what it writes has been taken.
    receiver.unpipe().resume();
    if (receiver.writableFinished || to.destroyed) receiver.destroy();
    else receiver.once('finish', () => receiver.destroy());
    to.end();
  };
  copy(
    from.on('error', () => undefined),
    to,
  );
  if (from.closed) closeReceiver();
  else from.once('close', closeReceiver);
}

/** Left to end `to` by itself, `pipe` opens `process.stdout`, and the runner's writes to it would no longer block. */
function copy(from: Duplex, to: Duplex): void {
  from.once('end', () => to.end()).pipe(to, { end: false });
}
