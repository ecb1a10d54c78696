// A setup's result is one tar archive, whose first member says which inputs it was made from.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { lutimesSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import type { Job } from '../../domain/sandbox/sandbox';
import { AGENT_HOME, CHECKOUT, OUT } from '../layout';
import { footprintSince, listFiles } from './footprint';
import { fetchSetup, listSetups, offerSetup, sealSetup } from './gateway-link';
import { gitIn } from './git';
import { npmInputsDigest, runsOnlyNpm } from './npm-install';
import { notify } from './print';
import { inputsDigest, repositoriesOf, type SetupInputs } from './setup-inputs';

export const ARCHIVE = join(OUT, 'setup.tar');
const MANIFEST = join(OUT, 'setup.json');

/** Where package managers keep what they fetched, and nothing that they built. It spares a new setup the network. */
const DOWNLOADS = [
  '.npm/_cacache',
  '.cache/pip/http-v2',
  '.cargo/registry/cache',
  'go/pkg/mod/cache/download',
].map((folder) => join(AGENT_HOME, folder));

interface Manifest {
  /** The digest of its inputs. Without one, the archive holds only downloads. */
  inputs?: string;
  removed: string[];
  downloads: string[];
  beganAt: string;
}

/** One run's use of the cache. Make it before the setup runs. */
export class SetupCache {
  readonly #beganAt = new Date().toISOString();
  readonly #before = listFiles();
  readonly #allInputs?: string;
  readonly #npmInputs?: string;

  constructor(
    private readonly job: Job,
    private readonly inputs: SetupInputs,
  ) {
    if (!inputs.whyUnique) this.#allInputs = inputsDigest(job, inputs);
    if (runsOnlyNpm(CHECKOUT, inputs.script, inputs.env)) this.#npmInputs = npmInputsDigest(this.#before);
  }

  /** False if no kept result fits. The checkout is then untouched, and the setup has to run. */
  async restore(): Promise<boolean> {
    let manifest: Manifest | undefined;
    for (const key of await listSetups(this.job.token)) {
      manifest = await this.#fetch(key).catch(() => undefined);
      if (manifest?.inputs && [this.#allInputs, this.#npmInputs].includes(manifest.inputs)) {
        await this.#unpack(manifest);
        return true;
      }
    }
    if (manifest?.downloads.length) {
      tar(['-xpf', ARCHIVE, ...manifest.downloads.map(memberOf)]);
      notify(
        'No cached result fits this run, so the setup runs, with the packages that it downloaded before.',
      );
    }
    rmSync(ARCHIVE, { force: true });
    return false;
  }

  /** Call it after a setup that succeeded. */
  async keep(): Promise<void> {
    const { script, env, whyUnique } = this.inputs;
    const { written, removed } = footprintSince(this.#before);
    const inputs = this.#npmInputs && runsOnlyNpm(CHECKOUT, script, env) ? this.#npmInputs : this.#allInputs;
    const downloads = DOWNLOADS.filter((folder) => written.includes(folder));
    const members = inputs ? written : [...listFiles(downloads).keys()];

    if (inputs ?? downloads.length > 0) {
      const manifest: Manifest = { inputs, removed, downloads, beganAt: this.#beganAt };
      writeFileSync(MANIFEST, JSON.stringify(manifest));
      await offerSetup(this.job.token, archiveOf([MANIFEST, ...members]));
    }
    if (!inputs) throw new Error(whyUnique);
  }

  async #fetch(key: string): Promise<Manifest> {
    await fetchSetup(this.job.token, key, ARCHIVE);
    return JSON.parse(tar(['-xOf', ARCHIVE, memberOf(MANIFEST)])) as Manifest;
  }

  async #unpack({ removed, beganAt }: Manifest): Promise<void> {
    // As after a fresh setup, the source is older than what was made of it. Tar keeps whole seconds.
    const checkedOutAt = new Date(Date.parse(beganAt) - 1000);
    for (const path of this.#before.keys()) {
      if (path.startsWith(`${CHECKOUT}/`)) lutimesSync(path, checkedOutAt, checkedOutAt);
    }
    for (const path of removed.toReversed()) rmSync(path, { recursive: true, force: true });
    tar(['-xpf', ARCHIVE]);
    for (const repository of repositoriesOf(this.job)) {
      // The index holds the files' times. A setup may have removed a repository.
      await gitIn(repository)('update-index', '-q', '--refresh').catch(() => undefined);
    }
    notify(`The setup did not run: its result from ${beganAt} fits this checkout, and was restored.`);
  }
}

/** Streamed, so that it takes no room in the sandbox. */
async function* archiveOf(paths: string[]): AsyncGenerator<Buffer> {
  const packer = spawn('tar', ['-c', '--no-recursion', '--null', '-T', '-'], { cwd: '/' });
  const ended = Promise.all([text(packer.stderr), once(packer, 'close')]);
  packer.stdin.end(paths.map(memberOf).join('\0'));
  yield* packer.stdout;
  const [complaint] = await ended;
  if (packer.exitCode !== 0) throw new Error(complaint);
}

/** Ends the run's right to write to the cache. No agent or gate may start before the gateway has confirmed that. */
export async function closeSetupCache(token: string): Promise<void> {
  for (const file of [ARCHIVE, MANIFEST]) rmSync(file, { force: true });
  await sealSetup(token);
}

function memberOf(path: string): string {
  return path.slice(1);
}

function tar(args: string[]): string {
  return execFileSync('tar', args, { cwd: '/', encoding: 'utf8', stdio: 'pipe', maxBuffer: Infinity });
}
