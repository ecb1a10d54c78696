// The calls of Corepack that CI scripts make. Any other goes to the real one, if the image has it.
import { realpathSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type ManagerVersion, parseManagerVersion } from '../../../domain/sandbox/package-manager';
import { downloadManager } from './download';
import { type Invocation, invocationOf, MANAGER_OF, pinnedIn } from './invocation';
import { foldersUpFrom, programsOn, USER_BIN } from './places';

/** Undefined if nothing is left to run. */
export function corepack([action = '', ...args]: string[], registry: string): Invocation | undefined {
  // The package managers obey `packageManager` already.
  if (action === 'enable' || action === 'disable') return undefined;

  const [program = ''] = action.split('@');
  if (Object.hasOwn(MANAGER_OF, program)) {
    return { ...invocationOf(program, registry, parseManagerVersion(action)), ownArguments: 1 };
  }
  if (action !== 'prepare' && action !== 'install') return realCorepack(action, registry);

  const named = args.filter((arg) => !arg.startsWith('-')).map(versionIn);
  const becomesDefault = args.some((arg) => ['--activate', '--global', '-g'].includes(arg));
  for (const wanted of named) {
    const { bin } = downloadManager(wanted, registry);
    if (!becomesDefault) continue;
    rmSync(join(USER_BIN, wanted.name), { force: true });
    symlinkSync(join(bin, wanted.name), join(USER_BIN, wanted.name));
  }
  const pinned = named.length === 0 && pinnedIn(foldersUpFrom(process.cwd()));
  if (pinned) invocationOf(pinned.name, registry);
  return undefined;
}

function versionIn(spec: string): ManagerVersion {
  const wanted = parseManagerVersion(spec.includes('@') ? spec : `${spec}@latest`);
  if (!wanted) throw new Error(`${spec} is no version of npm, pnpm or Yarn.`);
  return wanted;
}

function realCorepack(action: string, registry: string): Invocation {
  const besideNode = programsOn(process.env.PATH, 'node').map((node) => dirname(realpathSync(node)));
  const [program] = programsOn([process.env.PATH, ...besideNode].join(':'), 'corepack');
  if (!program) throw new Error(`The image has no Corepack, which \`corepack ${action}\` needs.`);
  return { command: [program], env: { COREPACK_NPM_REGISTRY: registry.replace(/\/$/, '') } };
}
