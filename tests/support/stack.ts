import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, openSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from 'pg';
import { connectDocker } from '../../activities/containers/engine';
import { PidFile } from '../../cli/stack/pid-file';
import { freePort } from '../../cli/stack/ports';
import { readStackRecord, storedAdminToken } from '../../server/home';
import { PACKAGE_ROOT } from '../../server/settings';
import { openDatabase } from '../../store/database';
import { insertWorkspaceWithAdmin } from '../../store/workspaces';
import { Api } from './api';
import { CLI, runtree } from './cli';
import { until } from './until';

export const docker = () => connectDocker(process.env.TEST_DOCKER_HOST);

/** An install, run by the real `runtree up`. */
export class Stack {
  home;
  settings;

  constructor(name = randomUUID(), settings = {}) {
    this.home = join(process.env.TEST_FOLDER, 'homes', name);
    this.settings = settings;
  }

  /** Built from nothing, so that no setting or credential of the developer's shell gets in. */
  get env() {
    const { PATH, HOME, RUNTREE_CACHE, XDG_CACHE_HOME, TEST_DOCKER_HOST, TEST_FOLDER } = process.env;
    return {
      PATH,
      HOME,
      RUNTREE_CACHE,
      XDG_CACHE_HOME,
      RUNTREE_HOME: this.home,
      DOCKER_HOST: TEST_DOCKER_HOST,
      RUNTREE_PULL_IMAGES: 'false',
      GIT_SSL_CAINFO: join(TEST_FOLDER, 'tls.crt'),
      ...this.settings,
    };
  }

  get record() {
    return readStackRecord(this.home);
  }

  get admin() {
    return new Api(this.record.url, storedAdminToken(this.home));
  }

  /** What the latest `runtree up` has printed. */
  get printed() {
    return readFileSync(join(this.home, 'up.out'), 'utf8');
  }

  get logs() {
    const folder = join(this.home, 'logs');
    return readdirSync(folder)
      .map((name) => readFileSync(join(folder, name), 'utf8'))
      .join('\n');
  }

  /** The sample takes four containers, so this checkout's CLI runs it only if asked. */
  async up(cli = CLI, { sample = cli !== CLI } = {}) {
    mkdirSync(this.home, { recursive: true, mode: 0o700 });
    this.settings.RUNTREE_PORT ??= String(await freePort());
    const out = openSync(join(this.home, 'up.out'), 'w');
    const child = spawn(process.execPath, [cli, 'up', ...(sample ? [] : ['--no-sample'])], {
      env: this.env,
      stdio: ['ignore', out, out],
      detached: true,
    });
    child.unref();
    await until(
      'the stack to start',
      () => child.exitCode !== null || this.printed.includes('Press Ctrl-C'),
      100,
    );
    if (child.exitCode !== null) throw new Error(this.printed);
    return this;
  }

  pid(name) {
    return new PidFile(this.home, name).livePid();
  }

  async signal(name, signal) {
    const pid = this.pid(name);
    process.kill(pid, signal);
    await until(`${name} to end`, () => this.pid(name) !== pid);
  }

  /** Kills a process, and waits until the supervisor has started another. */
  async crash(name) {
    await this.signal(name, 'SIGKILL');
    await until(`${name} to be restarted`, () => this.pid(name));
  }

  /** A further worker, as on a second machine that shares the engine. */
  startWorker() {
    const { databaseUrl, temporalAddress } = this.record;
    const env = { ...this.env, DATABASE_URL: databaseUrl, TEMPORAL_ADDRESS: temporalAddress };
    const child = spawn(process.execPath, [join(PACKAGE_ROOT, 'dist/worker.js')], {
      env,
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    let log = '';
    child.stdout.on('data', (chunk) => (log += chunk));
    return {
      ready: until('the second worker to poll', () => log.match(/"state":"RUNNING"/g)?.length === 2),
      async [Symbol.asyncDispose]() {
        child.kill('SIGKILL');
        await once(child, 'close');
      },
    };
  }

  async newWorkspace({ isInstallAdmin = true, name = randomUUID() } = {}) {
    const db = openDatabase(this.record.databaseUrl);
    const token = randomUUID();
    await insertWorkspaceWithAdmin(db, name, { token, isInstallAdmin }).finally(() => db.$disconnect());
    return new Api(this.record.url, token);
  }

  async sql(text, values = [], connectionString = this.record.databaseUrl) {
    const client = new Client({ connectionString });
    await client.connect();
    return (await client.query(text, values).finally(() => client.end())).rows;
  }

  /** Every row of every table, as text. */
  async dump() {
    const tables = await this.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'");
    const rows = await this.sql(
      tables.map(({ tablename }) => `SELECT t::text FROM "${tablename}" t`).join(' UNION ALL '),
    );
    return rows.map(({ t }) => t).join('\n');
  }

  /** The names of this install's containers and volumes that carry the label. A claimed warm sandbox counts as labelled with its run. */
  async resources(label = 'runtree.run', engine = docker()) {
    const names = await this.#labelled(label, engine);
    const [key, id] = label.split('=');
    if (key !== 'runtree.run' || (await this.#labelled('runtree.warm', engine)).length === 0) return names;
    for (const claim of await this.sql('SELECT name, run_id FROM warm_sandboxes WHERE run_id IS NOT NULL')) {
      if (!id || id === claim.run_id) {
        names.push(...(await this.#labelled(`runtree.warm=${claim.name}`, engine)));
      }
    }
    return names;
  }

  /** The names of the warm sandboxes that wait for a run, the oldest first. */
  async warm() {
    const waiting = 'SELECT name FROM warm_sandboxes WHERE is_started AND run_id IS NULL ORDER BY created_at';
    return (await this.sql(waiting)).map(({ name }) => name);
  }

  async #labelled(label, engine) {
    const filters = { label: [`runtree.install=${this.record.installId}`, label] };
    const containers = await engine.listContainers({ all: true, filters });
    const { Volumes } = await engine.listVolumes({ filters });
    return [...containers.map(({ Names }) => Names[0]), ...Volumes.map(({ Name }) => Name)];
  }

  get gateway() {
    return docker().getContainer(`runtree-${this.record.installId}-gateway`);
  }

  cli(args, options = {}) {
    return runtree(args, { ...options, env: { ...this.env, ...options.env } });
  }

  async destroy() {
    if (!existsSync(this.home)) return;
    await this.cli(['down']);
    for (const name of await this.resources('runtree.install')) {
      if (name.startsWith('/')) await docker().getContainer(name.slice(1)).remove({ force: true });
      else await docker().getVolume(name).remove();
    }
  }

  [Symbol.asyncDispose]() {
    return this.destroy();
  }
}

let sharedStart;

/** The stack that one Jest worker's suites share when they break nothing. The first to ask starts it. */
export async function sharedStack() {
  const stack = new Stack(`shared-${process.env.JEST_WORKER_ID}`);
  // Concurrent tests ask at the same time.
  sharedStart ??= stack.pid('up') ? undefined : stack.up().finally(() => (sharedStart = undefined));
  await sharedStart;
  return stack;
}
