// A sandbox's `npm`, `pnpm`, `yarn` and `corepack` are short scripts. Each asks the runner how to start the version
// that its folder calls for, and then becomes that program. Corepack itself fails behind any mirror that leaves out
// npm's signatures, unless its checksums are turned off too.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Job } from '../../../domain/sandbox/sandbox';
import { notify } from '../print';
import { corepack } from './corepack';
import { type Invocation, invocationOf, MANAGER_OF } from './invocation';
import { provideHeaders } from './node-headers';
import { COMMANDS, PNPM_HOME, programsOn, USER_BIN, USER_PREFIX } from './places';
import { settingsFiles, workersRegistry } from './registry';

/** The variables of every program that the runner starts. The runner's own PATH has no folder that they can write. */
export function programEnv(env: Record<string, string>): Record<string, string> {
  const path = [COMMANDS, USER_BIN, join(PNPM_HOME, 'bin'), PNPM_HOME, env.PATH ?? process.env.PATH];
  return { PNPM_HOME, ...env, PATH: path.join(':') };
}

export function providePackageManagers({ env }: Job): void {
  const path = env.PATH ?? process.env.PATH;
  try {
    const [node] = programsOn(path, 'node');
    if (!node || programsOn(path, 'npm').length === 0) return;

    const registry = workersRegistry();
    for (const folder of [USER_BIN, join(USER_PREFIX, 'lib')]) mkdirSync(folder, { recursive: true });
    for (const [file, content] of Object.entries(settingsFiles(registry))) write(file, content);
    for (const name of [...Object.keys(MANAGER_OF), 'corepack']) {
      write(join(COMMANDS, name), scriptFor(name, registry), 0o755);
    }
    provideHeaders(node);
  } catch (error) {
    notify(`The package managers are as the image has them: ${(error as Error).message}`);
  }
}

/** The other half of each script: prints the line of shell that starts the program. */
export function printLaunch(): Promise<void> {
  return Promise.resolve().then(() => {
    const [name = '', registry = '', ...args] = process.argv.slice(3);
    const invocation = name === 'corepack' ? corepack(args, registry) : invocationOf(name, registry);
    if (invocation) console.log(lineOf(invocation));
  });
}

/** Makes a command of one of the runner's own jobs. */
export function provideCommand(file: string, job: string): void {
  write(file, `#!/bin/sh\nNODE_OPTIONS= exec ${runnerWith(job)} "$@"\n`, 0o755);
}

function runnerWith(...args: string[]): string {
  return [process.execPath, process.argv[1] ?? '', ...args].map(quoted).join(' ');
}

/** The caller's NODE_OPTIONS may load code, or name flags that the runner's Node.js lacks. */
function scriptFor(name: string, registry: string): string {
  const ask = runnerWith('package-manager', name, registry);
  return [
    '#!/bin/sh',
    `launch=$(CALLERS_NODE_OPTIONS=$NODE_OPTIONS NODE_OPTIONS= ${ask} "$@") || exit`,
    'eval "$launch"',
    '',
  ].join('\n');
}

function lineOf({ command, env, ownArguments = 0 }: Invocation): string {
  const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  return `shift ${ownArguments}; exec env ${[...variables, ...command].map(quoted).join(' ')} "$@"`;
}

function quoted(word: string): string {
  return `'${word.replaceAll("'", String.raw`'\''`)}'`;
}

function write(file: string, content: string, mode = 0o644): void {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, content, { mode });
}
