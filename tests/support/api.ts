import { randomUUID } from 'node:crypto';
import { connectDocker } from '../../activities/containers/engine';
import { makeRepo } from './repo';
import { until } from './until';

/** A line of a script that holds it until `resume` is called. */
export const PAUSE = 'echo paused; until [ -e /tmp/resume ]; do sleep 0.05; done; rm /tmp/resume';

/** The HTTP API, as one workspace sees it. */
export class Api {
  url;
  token;

  constructor(url, token) {
    this.url = url;
    this.token = token;
  }

  async send(method, path, body?, headers = {}) {
    const response = await fetch(`${this.url}/api/v1${path}`, {
      method,
      headers: {
        authorization: `Bearer ${this.token}`,
        'content-type': 'application/json',
        connection: 'close',
        ...headers,
      },
      body: Buffer.isBuffer(body) || typeof body === 'string' ? body : JSON.stringify(body),
    });
    const bytes = Buffer.from(await response.arrayBuffer());
    const isJson = response.headers.get('content-type')?.includes('json');
    return {
      status: response.status,
      headers: response.headers,
      body: isJson ? JSON.parse(bytes.toString()) : bytes,
    };
  }

  async #expect(method, path, body?) {
    const answer = await this.send(method, path, body);
    if (answer.status >= 300) throw new Error(`${method} ${path}: ${answer.status} ${answer.body.detail}`);
    return answer.body;
  }

  get = (path) => this.#expect('GET', path);
  post = (path, body?) => this.#expect('POST', path, body);
  patch = (path, body) => this.#expect('PATCH', path, body);

  async all(path) {
    const items = [];
    for (let cursor = ''; cursor !== null;) {
      const page = await this.get(`${path}${cursor && `&cursor=${cursor}`}`);
      items.push(...page.items);
      cursor = page.nextCursor;
    }
    return items;
  }

  /** Makes something under a random name, if the workspace has its like already. */
  async postAnother(path, body) {
    return this.post(path, body).catch((error) => {
      if (!error.message.includes(': 409 ')) throw error;
      return this.post(path, { ...body, name: `${body.name ?? 'another'}-${randomUUID().slice(0, 8)}` });
    });
  }

  project(repoUrl = makeRepo().path, settings = {}) {
    return this.postAnother('/projects', { name: 'shop', repoUrl, ...settings });
  }

  async task(prompt, { project = undefined, ...settings } = {}) {
    const { id: projectId } = project ?? (await this.project());
    return this.post('/tasks', { projectId, title: 'A task', agent: 'command', prompt, ...settings });
  }

  async start(prompt, settings = {}) {
    return this.startAt(`/tasks/${(await this.task(prompt, settings)).id}/runs`);
  }

  async startAt(path, body?) {
    return this.handle(await this.post(path, body));
  }

  handle({ id, taskId }) {
    return new RunHandle(this, id, taskId);
  }
}

class RunHandle {
  api;
  id;
  taskId;

  constructor(api, id, taskId) {
    Object.assign(this, { api, id, taskId });
  }

  read = () => this.api.get(`/runs/${this.id}`);
  cancel = () => this.api.post(`/runs/${this.id}/cancel`);
  diff = () => this.api.get(`/runs/${this.id}/diff`);
  events = () => this.api.all(`/runs/${this.id}/events?limit=10000`);

  finished() {
    return until(
      `run ${this.id} to finish`,
      async () => {
        const run = await this.read();
        return run.finishedAt && run;
      },
      100,
    );
  }

  async texts(type) {
    return (await this.events()).filter((event) => event.type === type).map((event) => event.text);
  }

  /** The lines that the run printed, once it has ended. */
  async output() {
    await this.finished();
    return this.texts('output');
  }

  printed(line) {
    return until(`the line "${line}"`, async () => (await this.texts('output')).includes(line));
  }

  async paused() {
    await this.printed('paused');
    this.container = await this.findContainer();
    return this;
  }

  container;

  async findContainer() {
    const { containerId } = await until('a container', async () => {
      const run = await this.read();
      return run.containerId && run;
    });
    return connectDocker(process.env.TEST_DOCKER_HOST).getContainer(containerId);
  }

  /** Needs only Docker, so it works while the rest is down. */
  async resume() {
    const exec = await this.container.exec({ Cmd: ['touch', '/tmp/resume'] });
    (await exec.start({ Detach: true })).resume?.();
  }
}
