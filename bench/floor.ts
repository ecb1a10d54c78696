// The floor: the sandbox's image and hardening, through dockerode alone.
import { randomUUID } from 'node:crypto';
import { hardened } from '../activities/containers/hardening';
import { DEFAULT_IMAGE } from '../activities/containers/image';
import { readLog } from '../activities/containers/log';
import { DEFAULT_LIMITS } from '../domain/sandbox/limits';
import { docker } from '../tests/support/stack';

/** Creates, starts, follows and removes a container. */
export async function runBare(script: string, onLine: (line: string) => void = () => {}): Promise<void> {
  const container = await docker().createContainer(
    hardened({
      name: `runtree-bench-${randomUUID()}`,
      image: DEFAULT_IMAGE,
      command: ['bash', '-c', script],
      labels: {},
      limits: DEFAULT_LIMITS,
      mounts: [],
    }),
  );
  try {
    await container.start();
    for await (const { lines } of readLog(container, new AbortController().signal)) {
      for (const { bytes } of lines) onLine(bytes.toString());
    }
    await container.wait();
  } finally {
    await container.remove({ force: true });
  }
}
