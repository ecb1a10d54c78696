import { join } from 'node:path';
import { isUnclaimed, WARM_LABEL } from '../../activities/containers/engine';
import { Supervisor } from '../../cli/stack/supervisor';
import { PidFile } from '../../cli/stack/pid-file';
import { PACKAGE_ROOT, readSettings } from '../../server/settings';
import { envToJoin, secondEngine } from '../support/machine';
import { docker } from '../support/stack';

/** A Docker engine with its worker. */
class Machine {
  name;
  docker;
  /** Set only for an engine that the round has started, and so may restart. */
  engine;
  #stack;
  #home;

  constructor(stack, { name, home, engine = undefined }) {
    this.name = name;
    this.docker = engine?.docker ?? docker();
    this.engine = engine;
    this.#stack = stack;
    this.#home = home;
  }

  get workerPid() {
    return new PidFile(this.#home, 'worker').livePid();
  }

  get gateway() {
    return this.docker.getContainer(this.#stack.gateway.id);
  }

  /** The names of the sandboxes' containers and volumes, but for those that are alive and wait in the pool. */
  async sandboxes() {
    const names = (label) => this.#stack.resources(label, this.docker);
    const all = new Set([...(await names('runtree.run')), ...(await names(WARM_LABEL))]);
    const inPool = await this.#stack.warm();
    const waiting = (await this.waiting()).map(({ name }) => name).filter((name) => inPool.includes(name));
    return [...all].filter((name) => !waiting.includes(name.replace('/', '')));
  }

  /** The warm sandboxes that no run has taken over. */
  async waiting() {
    return (await this.containers())
      .filter((container) => container.State === 'running' && isUnclaimed(container))
      .map(({ Id, Labels }) => ({ id: Id, name: Labels[WARM_LABEL] }));
  }

  containers() {
    const label = [`runtree.install=${this.#stack.record.installId}`];
    return this.docker.listContainers({ all: true, filters: { label } });
  }
}

export function firstMachine(stack) {
  return new Machine(stack, { name: 'local', home: stack.home });
}

/** Its worker is started again when it dies, as the stack's is. It needs root. */
export async function secondMachine(stack) {
  const name = 'second';
  const home = join(stack.home, name);
  const engine = await secondEngine(join(readSettings().cache, 'chaos-engine'));
  const env = envToJoin(stack, { RUNTREE_HOME: home, RUNTREE_ENGINE: name, DOCKER_HOST: engine.host });
  const supervisor = new Supervisor(home, () => {});
  await supervisor.keep({
    name: 'worker',
    command: [process.execPath, join(PACKAGE_ROOT, 'dist/worker.js')],
    options: { env },
    isReady: async () =>
      (await stack.admin.get('/engines')).engines.some(
        (each) => each.name === name && each.state === 'ready',
      ),
  });
  return Object.assign(new Machine(stack, { name, home, engine }), {
    async [Symbol.asyncDispose]() {
      supervisor.release();
      await new PidFile(home, 'worker').stop('SIGKILL');
      await engine[Symbol.asyncDispose]();
    },
  });
}
