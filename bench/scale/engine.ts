// As much of Docker's API as a worker calls, with simulated containers behind it.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { basename, dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Duplex } from 'node:stream';
import express from 'express';
import { BUNDLE_FILE, HANDED_OVER, JOURNALS, WORK } from '../../images/layout';
import { scratch } from '../../tests/support/repo';
import { SimulatedContainer } from './container';

const IMAGE = { Id: 'sha256:simulated', Config: { Env: [] } };
const DISK = { bytes: 1e12, freeBytes: 1e12, files: 0, freeFiles: 0 };

export class SimulatedEngine implements Disposable {
  readonly socket = join(scratch(), 'docker.sock');
  readonly #containers = new Set<SimulatedContainer>();
  readonly #volumes = new Map<string, { Name: string; Labels: Record<string, string> }>();
  readonly #server = this.#routes()
    .listen(this.socket)
    .on('upgrade', (_, socket) => this.#serveGatewayFiles(socket));

  get working(): SimulatedContainer[] {
    return [...this.#containers].filter(({ hasJob, status }) => hasJob && status === 'running');
  }

  /** By its name, its id, or the id of its turn. */
  find(key: string): SimulatedContainer | undefined {
    return [...this.#containers].find(({ id, name }) => id === key || name.endsWith(key));
  }

  [Symbol.dispose](): void {
    for (const container of this.#containers) container.exit();
    this.#server.close().closeAllConnections();
  }

  #routes(): express.Express {
    const app = express().use(express.json());
    const info = { ID: randomUUID(), Name: 'simulated', DockerRootDir: '/', OperatingSystem: 'Linux' };
    app.get('/info', (_, res) => res.json(info));
    app.get('/images/json', (_, res) => res.json([]));
    app.get('/images/:name/json', (_, res) => res.json(IMAGE));

    app.get('/volumes', (req, res) => res.json({ Volumes: matching(req, [...this.#volumes.values()]) }));
    app.post('/volumes/create', ({ body }, res) => res.status(201).json(this.#addVolume(body)));
    app.get('/volumes/:name', ({ params: { name } }, res) =>
      res.status(this.#volumes.has(name) ? 200 : 404).json(this.#volumes.get(name) ?? {}),
    );
    app.delete('/volumes/:name', (req, res) =>
      res.sendStatus(this.#volumes.delete(req.params.name) ? 204 : 404),
    );

    app.get('/containers/json', (req, res) => res.json(matching(req, [...this.#containers].map(summary))));
    app.post('/containers/create', ({ query, body: plan }, res) => {
      const name = String(query.name);
      if (this.find(name)) return res.sendStatus(409);
      const container = new SimulatedContainer(name, plan);
      this.#containers.add(container);
      for (const { Source, VolumeOptions } of plan.HostConfig.Mounts) {
        this.#addVolume({ Name: Source, Labels: VolumeOptions.Labels });
      }
      res.status(201).json({ Id: container.id });
    });
    app.all('/containers/:key{/:action}', async (req, res) => {
      const container = this.find(req.params.key);
      if (container) await this.#act(container, req, res);
      else res.sendStatus(404);
    });
    return app;
  }

  async #act(container: SimulatedContainer, req: express.Request, res: express.Response): Promise<unknown> {
    const { path, name, follow } = req.query;
    switch (`${req.method} ${req.params.action ?? ''}`) {
      case 'GET json':
        return res.json(details(container));
      case 'POST start':
        container.start();
        return res.sendStatus(204);
      case 'POST rename':
        container.name = String(name);
        return res.sendStatus(204);
      case 'POST exec':
        return res.status(201).json({ Id: 'files' });
      case 'PUT archive':
        await once(req.resume(), 'end');
        if (path === WORK) container.receiveJob();
        return res.end();
      case 'HEAD archive':
      case 'GET archive': {
        // An empty bundle says that the agent changed nothing.
        const exists = path === BUNDLE_FILE || (path === HANDED_OVER && container.hasJob);
        const stat = btoa(JSON.stringify({ size: 0, mode: 0o644 }));
        return exists ? res.set('x-docker-container-path-stat', stat).end() : res.sendStatus(404);
      }
      case 'GET logs':
        for (const line of container.lines.slice(-Number(req.query.tail ?? 0))) res.write(piece(line));
        if (follow !== 'true' || container.status === 'exited') return res.end();
        res.flushHeaders();
        return container.on('line', (line) => res.write(piece(line))).on('exit', () => res.end());
      case 'POST wait':
        if (container.status === 'running') await once(container, 'exit');
        return res.json({ StatusCode: 0 });
      case 'DELETE ':
        this.#containers.delete(container);
        container.exit();
        return res.sendStatus(204);
      case 'POST stop':
      case 'POST kill':
        container.exit();
        return res.sendStatus(204);
      default:
        throw new Error(`The simulated engine does not know ${req.method} ${req.path}`);
    }
  }

  #addVolume({ Name, Labels }): object {
    if (!this.#volumes.has(Name)) this.#volumes.set(Name, { Name, Labels });
    return this.#volumes.get(Name);
  }

  /** The one `exec` that a worker keeps open. */
  #serveGatewayFiles(socket: Duplex): void {
    socket.write('HTTP/1.1 101 UPGRADED\r\nConnection: Upgrade\r\nUpgrade: tcp\r\n\r\n');
    const answer = ({ action, path }): string => {
      if (action === 'space') return JSON.stringify(DISK);
      return (dirname(path) === JOURNALS && this.find(basename(path))?.journal) || '';
    };
    createInterface({ input: socket })
      .on('line', (line) => socket.write(piece(`${JSON.stringify(answer(JSON.parse(line)))}\n`)))
      .on('error', () => socket.destroy());
  }
}

function matching<Item extends { Labels: object }>({ query }: express.Request, items: Item[]): Item[] {
  const { label: wanted = [] } = JSON.parse(String(query.filters ?? '{}'));
  return items.filter(({ Labels }) =>
    wanted.every((label) => {
      const [key, value] = label.split('=');
      return value === undefined ? key in Labels : Labels[key] === value;
    }),
  );
}

function summary({ id, name, status, plan }: SimulatedContainer) {
  return { Id: id, Names: [`/${name}`], State: status, ImageID: IMAGE.Id, Labels: plan.Labels };
}

function details({ id, name, status, plan }: SimulatedContainer) {
  const State = { Status: status, Running: status === 'running', ExitCode: 0, OOMKilled: false };
  return { Id: id, Name: `/${name}`, Image: IMAGE.Id, State, Config: plan, HostConfig: plan.HostConfig };
}

/** A piece of stdout, behind the header that Docker gives it. */
function piece(text: string): Buffer {
  const header = Buffer.from([1, 0, 0, 0, 0, 0, 0, 0]);
  header.writeUInt32BE(Buffer.byteLength(text), 4);
  return Buffer.concat([header, Buffer.from(text)]);
}
