// The default `verify`: how each project in a repository is usually tested.
import { isRecord, parseJson } from '../common/json';
import { shellWord } from '../common/text';
import type { Verify } from '../sandbox/environment';
import { type NodeProject, nodeProjects } from '../sandbox/node-projects';
import type { RepoFiles } from '../sandbox/repo-files';
import { type Folders, projectFolders } from '../sandbox/repo-folders';

/** Each command's name, and the scripts of a package.json that stand for it. */
const SCRIPTS = {
  test: ['test'],
  lint: ['lint'],
  typecheck: ['typecheck', 'type-check', 'check-types'],
};
type Name = keyof typeof SCRIPTS;
const NAMES = Object.keys(SCRIPTS) as Name[];

interface Step {
  name: Name;
  folder: string;
  /** The name of the file that calls for it. */
  from: string;
  command: string;
  /** For Node.js: the script that it runs. */
  script?: string;
}

/** What `npm init` writes. */
const PLACEHOLDER = /^echo\s+\\?["']?(Error: )?no tests? specified/i;
/** These wait for changes unless CI is set, which a sandbox leaves unset so that lockfiles can be updated. */
const WATCHES = /\b(react-scripts|craco|react-app-rewired) test\b|\bvitest(?! (--)?run\b)/;
const PYTHON_PROJECT = /^(pyproject\.toml|setup\.(py|cfg)|tox\.ini|Pipfile|[\w-]*requirements[\w-]*\.txt)$/;
const DOTNET_TESTS = /(Tests?|Specs?)\.(cs|fs|vb)proj$/i;

const MAX_STEPS = 20;
/** Each costs a call of git. */
const MAX_READS = 30;

/** Where several projects have a command of one name, it runs them all. `setup` is the script that runs first. */
export async function detectVerify(
  files: RepoFiles,
  setup: string,
): Promise<{ commands: Verify; from: string[] }> {
  const folders = projectFolders(files.paths);
  const all = [
    ...outermost(await nodeSteps(files)),
    ...outermost(await pythonSteps(files, folders, setup)),
    ...[cargo, maven, gradle].flatMap((stepIn) => outermost(stepsBy(folders, stepIn))),
    // A Go module within another is no part of it.
    ...stepsBy(folders, go),
    ...dotnetSteps(folders),
  ];
  const byName = NAMES.map(
    (name) => [name, all.filter((step) => step.name === name).slice(0, MAX_STEPS)] as const,
  ).filter(([, steps]) => steps.length > 0);
  return {
    commands: Object.fromEntries(byName.map(([name, steps]) => [name, steps.map(lineOf).join(' && ')])),
    from: byName.flatMap(([, steps]) => steps.map(({ folder, from }) => folder + from)),
  };
}

function lineOf({ folder, command }: Step): string {
  return folder ? `(cd ${shellWord(`./${folder.slice(0, -1)}`)} && ${command})` : command;
}

/** An outer project's command is taken to cover the projects within it. */
function outermost(steps: Step[]): Step[] {
  const kept: Step[] = [];
  for (const step of steps) {
    if (kept.length === MAX_STEPS * NAMES.length) break;
    if (!kept.some(({ name, folder }) => name === step.name && step.folder.startsWith(folder))) {
      kept.push(step);
    }
  }
  return kept;
}

async function nodeSteps(files: RepoFiles): Promise<Step[]> {
  const projects = await nodeProjects(files);
  const steps: Step[] = [];
  for (const project of projects.filter(({ isIncidental }) => !isIncidental)) {
    const own = scriptSteps(project, project.folder, project.scripts);
    steps.push(...own);
    if (own.some(({ name }) => name === 'test')) continue;
    steps.push(...(await workspaceSteps(files, project)));
  }
  return steps;
}

function scriptSteps({ manager }: NodeProject, folder: string, scripts: Record<string, unknown>): Step[] {
  const isReal = (script: unknown): boolean =>
    typeof script === 'string' && /\S/.test(script) && !PLACEHOLDER.test(script);
  return NAMES.flatMap((name) => {
    const script = SCRIPTS[name].find((each) => isReal(scripts[each]));
    if (!script) return [];
    const call = script === 'test' ? `${manager} test` : `${manager} run ${script}`;
    return {
      name,
      folder,
      from: 'package.json',
      script,
      command: WATCHES.test(String(scripts[script])) ? `CI=true ${call}` : call,
    };
  });
}

/** For a workspace whose root has no tests of its own. */
async function workspaceSteps(files: RepoFiles, root: NodeProject): Promise<Step[]> {
  const { members } = root;
  const steps: Step[] = [];
  for (const folder of members.slice(0, MAX_READS)) {
    const manifest = parseJson((await files.read(`${folder}package.json`)) ?? '');
    const scripts = isRecord(manifest) && isRecord(manifest.scripts) ? manifest.scripts : {};
    steps.push(...scriptSteps(root, folder, scripts));
  }
  // Few members are named one by one, which leaves out those whose script is a placeholder.
  return NAMES.flatMap((name) => {
    const named = steps.filter((step) => step.name === name);
    const script = named[0]?.script;
    if (!script || (members.length <= MAX_READS && named.length <= MAX_STEPS)) return named;
    return { name, folder: root.folder, from: 'package.json', command: inEveryMember(root, script) };
  });
}

/** Yarn 1 fails at a member without the script. npm can run the scripts of what that has installed. */
function inEveryMember({ manager, isLaterYarn }: NodeProject, script: string): string {
  if (manager === 'pnpm') return `pnpm --recursive --if-present run ${script}`;
  return isLaterYarn
    ? `yarn workspaces foreach --all run ${script}`
    : `npm run ${script} --workspaces --if-present`;
}

async function pythonSteps(files: RepoFiles, folders: Folders, setup: string): Promise<Step[]> {
  const steps: Step[] = [];
  let reads = 0;
  for (const [folder, names] of folders) {
    const manifests = [...names].filter((name) => PYTHON_PROJECT.test(name));
    const telling =
      manifests.length > 0 || folder === '' ? ['pytest.ini', 'conftest.py', 'tests/conftest.py'] : [];
    let from = telling.find(
      (name) =>
        names.has(name) || (name.startsWith('tests/') && folders.get(`${folder}tests/`)?.has('conftest.py')),
    );
    for (const name of manifests) {
      if (!from && reads++ < MAX_READS && /\bpytest\b/.test((await files.read(folder + name)) ?? '')) {
        from = name;
      }
    }
    if (from) steps.push({ name: 'test', folder, from, command: pytestCommand(names, setup) });
  }
  return steps;
}

/** In the environment into which the setup has installed. */
function pytestCommand(names: Set<string>, setup: string): string {
  if (names.has('uv.lock')) return 'uv run pytest';
  if (names.has('poetry.lock')) return 'poetry run pytest';
  return `${setup.includes('.venv/bin/pip') ? '.venv/bin/python' : 'python3'} -m pytest`;
}

type StepIn = (names: Set<string>) => [from: string | undefined, command: string];

function stepsBy(folders: Folders, stepIn: StepIn): Step[] {
  return [...folders].flatMap(([folder, names]) => {
    const [from, command] = stepIn(names);
    return from ? { name: 'test' as const, folder, from, command } : [];
  });
}

const oneOf = (names: Set<string>, ...wanted: string[]): string | undefined =>
  wanted.find((name) => names.has(name));

const cargo: StepIn = (names) => [oneOf(names, 'Cargo.toml'), 'cargo test --workspace'];
const go: StepIn = (names) => [oneOf(names, 'go.mod'), 'go test ./...'];
const maven: StepIn = (names) => [oneOf(names, 'pom.xml'), 'mvn --batch-mode test'];
// A build is tied to its wrapper's version of Gradle. The wrapper may have lost its mode on Windows.
const gradle: StepIn = (names) => [
  oneOf(names, 'settings.gradle', 'settings.gradle.kts', 'build.gradle', 'build.gradle.kts'),
  names.has('gradlew') ? 'bash gradlew test' : 'gradle test',
];

/** The outermost solutions, or without any, each project of tests. */
function dotnetSteps(folders: Folders): Step[] {
  const stepsFor = (file: RegExp): Step[] =>
    [...folders].flatMap(([folder, names]) =>
      [...names]
        .filter((name) => file.test(name))
        .map((from) => ({
          name: 'test' as const,
          folder,
          from,
          command: `dotnet test ${shellWord(`./${from}`)}`,
        })),
    );
  const solutions = outermost(stepsFor(/\.slnx?$/));
  return solutions.length > 0 ? solutions : stepsFor(DOTNET_TESTS);
}
