// The lightest peer: a library that starts a container on a git worktree, with no durable record and no hardening.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { DEFAULT_IMAGE } from '../activities/containers/image';
import { SANDBOX_UID } from '../images/layout';
import { makeRepo } from '../tests/support/repo';
import { docker } from '../tests/support/stack';

interface Timing {
  firstLine: number;
  end: number;
}

export interface Sandcastle extends AsyncDisposable {
  /** Times a script from `createSandbox` on. Closing the sandbox is not counted. */
  run(script: string): Promise<Timing>;
}

export async function openSandcastle(): Promise<Sandcastle> {
  const { createSandbox } = await import('@ai-hero/sandcastle');
  const { docker: provider } = await import('@ai-hero/sandcastle/sandboxes/docker');
  const imageName = await makeSleepingImage();
  const sandbox = provider({
    imageName,
    containerUid: SANDBOX_UID,
    containerGid: SANDBOX_UID,
    network: 'none',
  });
  // It calls Docker's command line, and mounts folders that the container's user must be able to write.
  process.env.DOCKER_HOST = process.env.TEST_DOCKER_HOST;
  const umask = process.umask(0);
  const repo = makeRepo();
  execFileSync('chmod', ['a+rwx', repo.path]);

  return {
    async run(script) {
      let firstLine;
      const began = performance.now();
      await using box = await createSandbox({ cwd: repo.path, branch: randomUUID(), sandbox });
      const { exitCode, stderr } = await box.exec(script, {
        onLine: () => (firstLine ??= performance.now() - began),
      });
      const end = performance.now() - began;
      // Closing would wait ten seconds for `sleep` to stop.
      const running = await docker().listContainers({ filters: { ancestor: [imageName] } });
      await Promise.all(running.map(({ Id }) => docker().getContainer(Id).kill()));
      assert.equal(exitCode, 0, stderr);
      return { firstLine, end };
    },
    async [Symbol.asyncDispose]() {
      process.umask(umask);
      await docker().getImage(imageName).remove();
    },
  };
}

/** Runtree's default image, with the entry point that Sandcastle expects. */
async function makeSleepingImage(): Promise<string> {
  const repo = `runtree-bench-${randomUUID()}`;
  const container = await docker().createContainer({ Image: DEFAULT_IMAGE, Cmd: ['true'] });
  await container.commit({ repo, changes: ['ENTRYPOINT ["sleep", "infinity"]', 'CMD []'] });
  await container.remove();
  return repo;
}
