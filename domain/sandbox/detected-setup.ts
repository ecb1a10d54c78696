// The default setup: one install for each project that says what it depends on.
import { shellWord } from '../common/text';

export interface RepoFile {
  /** Empty, or ending in a slash. */
  folder: string;
  name: string;
}

export interface SetupStep {
  folder: string;
  /** Each a program and its arguments. */
  commands: [string, ...string[]][];
}

/** Projects in here illustrate or test the real ones, and are often broken on purpose. */
const INCIDENTAL =
  /(^|\/)(_*fixtures?_*|testdata|_*tests?_*\/[^/]+|examples?|samples?|demos?|templates?|docs?)\//i;

const MAX_STEPS = 20;

const DOTNET_PROJECT = /\.(cs|fs|vb)proj$/;
const REQUIREMENTS = /^((dev|test)-requirements|requirements([-_](dev|test))?)\.txt$/;

export function setupSteps(files: RepoFile[]): SetupStep[] {
  const tree = new Map<string, Set<string>>();
  for (const { folder, name } of files) {
    // A name that is not UTF-8 cannot be written in a script.
    if (INCIDENTAL.test(folder) || (folder + name).includes('\uFFFD')) continue;
    tree.set(folder, (tree.get(folder) ?? new Set<string>()).add(name));
  }

  const sharesPython = [...tree.values()].filter((names) => requirementsIn(names).length > 0).length === 1;
  return [...tree].flatMap(([folder, names]) =>
    [
      nodeInstall(names),
      pythonInstall(names, sharesPython),
      hasAll(names, 'Cargo.toml', 'Cargo.lock') ? [words('cargo fetch --locked')] : [],
      hasAll(names, 'go.mod', 'go.sum') ? [words('go mod download')] : [],
      dotnetRestore(names),
    ]
      .filter((commands) => commands.length > 0)
      .map((commands) => ({ folder, commands })),
  );
}

export function setupScript(steps: SetupStep[], { mayLackPrograms = false } = {}): string | null {
  if (steps.length === 0) return null;
  const lines = steps.slice(0, MAX_STEPS).map(({ folder, commands }) => {
    const install = commands.map((command) => command.map(shellWord).join(' ')).join(' && ');
    const line = `(cd ${shellWord(`./${folder}`)} && ${install})`;
    const program = commands[0]?.[0] ?? '';
    return mayLackPrograms
      ? `if command -v ${program} > /dev/null; then ${line}; else echo ${shellWord(`Not set up, since the image has no ${program}: ./${folder}`)}; fi`
      : line;
  });
  if (steps.length > MAX_STEPS) {
    lines.push(
      `echo 'Only ${MAX_STEPS} of ${steps.length} projects were set up. Give the project a setup command.'`,
    );
  }
  return ['set -e', ...lines].join('\n');
}

type Commands = SetupStep['commands'];

function nodeInstall(names: Set<string>): Commands {
  if (!names.has('package.json')) return [];
  if (names.has('pnpm-lock.yaml')) return [words('pnpm install --frozen-lockfile')];
  if (names.has('yarn.lock')) {
    return [words(`yarn install ${names.has('.yarnrc.yml') ? '--immutable' : '--frozen-lockfile'}`)];
  }
  const isLocked = names.has('package-lock.json') || names.has('npm-shrinkwrap.json');
  return isLocked ? [words('npm ci --no-audit --no-fund')] : [];
}

/** With one folder of requirements, they are installed for a plain `python`. Several get a venv each. */
function pythonInstall(names: Set<string>, sharesPython: boolean): Commands {
  if (hasAll(names, 'pyproject.toml', 'uv.lock')) return [words('uv sync --frozen')];
  if (hasAll(names, 'pyproject.toml', 'poetry.lock')) return [words('poetry install --no-interaction')];

  const requirements = requirementsIn(names).map((name) => ` -r ${name}`);
  if (requirements.length === 0) return [];
  return sharesPython
    ? [words(`pip install --user${requirements.join('')}`)]
    : [words('python3 -m venv .venv'), words(`.venv/bin/pip install${requirements.join('')}`)];
}

function requirementsIn(names: Set<string>): string[] {
  return [...names].filter((name) => REQUIREMENTS.test(name));
}

function dotnetRestore(names: Set<string>): Commands {
  if (!names.has('packages.lock.json')) return [];
  return [...names]
    .filter((name) => DOTNET_PROJECT.test(name))
    .map((name) => ['dotnet', 'restore', '--locked-mode', `./${name}`]);
}

function hasAll(names: Set<string>, ...wanted: string[]): boolean {
  return wanted.every((name) => names.has(name));
}

/** Splits at spaces, so it must not be given names from the repository that could contain one. */
function words(command: string): Commands[number] {
  return command.split(' ') as Commands[number];
}
