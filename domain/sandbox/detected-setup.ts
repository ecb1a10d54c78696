// The default setup: one install for each project that says what it depends on.
import { shellWord } from '../common/text';
import { INSTALL_FAILED } from './failed-install';
import { needsInstall, type NodeProject } from './node-projects';
import type { PythonPackage } from './python-packages';
import type { Folders } from './repo-folders';

export interface SetupStep {
  folder: string;
  /** The name of the file that calls for it. */
  from: string;
  /** Each a program and its arguments. */
  commands: [string, ...string[]][];
  /** The setup goes on if it fails: without a lockfile, nothing shows that the install ever worked. */
  isOptional?: boolean;
}

type Install = Omit<SetupStep, 'folder'>;

const MAX_STEPS = 20;

/** Such a folder within another project is installed only if it has a lockfile. */
const SIDE_PROJECT = /(^|\/)(bench(marks?)?|perf|playgrounds?|website|site|www|dist|build)\//i;

const DOTNET_PROJECT = /\.(cs|fs|vb)proj$/;
const REQUIREMENTS = /^((dev|test)-requirements|requirements([-_](dev|test))?)\.txt$/;

export function setupSteps(
  folders: Folders,
  nodeProjects: NodeProject[],
  pythonPackages: PythonPackage[],
): SetupStep[] {
  const sharesPython = [...folders.values()].filter((names) => requirementsIn(names).length > 0).length === 1;
  const steps = [...folders].flatMap(([folder, names]) =>
    [
      nodeInstall(nodeProjects.find((project) => project.folder === folder)),
      pythonInstall(names, sharesPython) ??
        packageInstall(pythonPackages.find((each) => each.folder === folder)),
      ifBoth(names, 'Cargo.toml', 'Cargo.lock', 'cargo fetch --locked'),
      ifBoth(names, 'go.mod', 'go.sum', 'go mod download'),
      dotnetRestore(names),
    ].flatMap((install) => (install ? { folder, ...install } : [])),
  );
  // So that the limit on steps drops the optional ones first.
  return steps.sort((one, other) => Number(one.isOptional ?? false) - Number(other.isOptional ?? false));
}

/** For a bash that stops at the first command that fails. */
export function setupScript(steps: SetupStep[], { mayLackPrograms = false } = {}): string | null {
  if (steps.length === 0) return null;
  const lines = steps.slice(0, MAX_STEPS).map((step) => {
    const program = step.commands[0]?.[0] ?? '';
    return mayLackPrograms
      ? `if command -v ${program} > /dev/null; then ${lineOf(step)}; else echo ${shellWord(`Not set up, since the image has no ${program}: ./${step.folder}`)}; fi`
      : lineOf(step);
  });
  if (steps.length > MAX_STEPS) {
    lines.push(
      `echo 'Only ${MAX_STEPS} of ${steps.length} projects were set up. Give the project a setup command.'`,
    );
  }
  return lines.join('\n');
}

function lineOf({ folder, commands, isOptional }: SetupStep): string {
  const install = commands.map((command) => command.map(shellWord).join(' ')).join(' && ');
  const line =
    folder === '' && commands.length === 1 ? install : `(cd ${shellWord(`./${folder}`)} && ${install})`;
  return isOptional
    ? `${line} || echo ${shellWord(`${INSTALL_FAILED} ${folder ? `./${folder.slice(0, -1)}` : 'the root folder'}.`)}`
    : line;
}

function nodeInstall(project: NodeProject | undefined): Install | undefined {
  if (!project || !needsInstall(project)) return undefined;
  if (project.isIncidental && SIDE_PROJECT.test(project.folder)) return undefined;
  return {
    from: project.lockfile ?? 'package.json',
    commands: [words(nodeCommand(project))],
    isOptional: !project.lockfile,
  };
}

/** pnpm and the later Yarns need the lockfile that they write. As a file of the setup's, it stays out of the diff. */
function nodeCommand({ manager, lockfile, isLaterYarn }: NodeProject): string {
  switch (manager) {
    case 'npm':
      return `npm ${lockfile ? 'ci' : 'install --no-package-lock'} --no-audit --no-fund`;
    case 'pnpm':
      return `pnpm install ${lockfile ? '--frozen-lockfile' : '--no-frozen-lockfile'}`;
    case 'yarn':
      if (isLaterYarn) return `yarn install ${lockfile ? '--immutable' : '--no-immutable'}`;
      return `yarn install ${lockfile ? '--frozen-lockfile' : '--no-lockfile'}`;
  }
}

/** With one folder of requirements, they are installed for a plain `python`. Several get a venv each. */
function pythonInstall(names: Set<string>, sharesPython: boolean): Install | undefined {
  const locked =
    ifBoth(names, 'pyproject.toml', 'uv.lock', 'uv sync --frozen') ??
    ifBoth(names, 'pyproject.toml', 'poetry.lock', 'poetry install --no-interaction');
  const [from] = requirementsIn(names);
  if (locked) return locked;
  if (!from) return undefined;

  const flags = requirementsIn(names)
    .map((name) => ` -r ${name}`)
    .join('');
  const commands = sharesPython
    ? [`pip install --user${flags}`]
    : ['python3 -m venv .venv', `.venv/bin/pip install${flags}`];
  return { from, commands: commands.map(words) };
}

function packageInstall(found: PythonPackage | undefined): Install | undefined {
  if (!found) return undefined;
  return {
    from: found.manifest,
    commands: [['pip', 'install', '--user', ...found.requirements]],
    isOptional: true,
  };
}

function requirementsIn(names: Set<string>): string[] {
  return [...names].filter((name) => REQUIREMENTS.test(name));
}

function dotnetRestore(names: Set<string>): Install | undefined {
  const from = 'packages.lock.json';
  const projects = [...names].filter((name) => DOTNET_PROJECT.test(name));
  if (!names.has(from) || projects.length === 0) return undefined;
  return { from, commands: projects.map((name) => ['dotnet', 'restore', '--locked-mode', `./${name}`]) };
}

function ifBoth(names: Set<string>, manifest: string, from: string, command: string): Install | undefined {
  return names.has(manifest) && names.has(from) ? { from, commands: [words(command)] } : undefined;
}

/** Splits at spaces, so it must not be given names from the repository that could contain one. */
function words(command: string): [string, ...string[]] {
  return command.split(' ') as [string, ...string[]];
}
