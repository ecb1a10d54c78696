// Which part of a change a file belongs to, as far as its name tells.
import { hasTestName, nameOf } from '../workflow/protect';

/** The harness is whatever decides how tests run. It goes with the tests. Dependencies are new in every row. */
export type Part = 'code' | 'tests' | 'harness' | 'dependencies';

/** What a repository says of its own files. */
export interface Hints {
  /** The paths that its `tests` setting matches. */
  declared: Set<string>;
  /** The paths that its test command runs. */
  programs: Set<string>;
}

/** Whatever is in these is a test's data, even a manifest. */
const FIXTURES =
  /(^|\/)(fixtures|__fixtures__|test[-_]?(data|fixtures|resources)|__(\w+_)?(snap|screen)shots__|(tap|[^/]+\.[jt]sx?)-snapshots|__mocks__|src\/test\/resources)\//;

const MORE_TESTS = [
  /(^|\/)(Tests?|cypress|test-d|test[-_]?(utils?|helpers?|support)|(unit|integration|functional|acceptance|e2e)[-_]?tests?|step_definitions|[\w.]*(Unit|Integration|Functional|[a-z])Tests)\//,
  /(^|\/)src\/(it|integrationTest|testFixtures|androidTest)\//,
  /(^|\/|_)tests?\.([cm]?[jt]sx?|py|rs)$|\.(test-d|cy|e2e|e2e-spec)\.\w+$|[a-z]IT\.java$/,
  // What tests expect. As code, a rewritten one would pass for a fix that the tests notice.
  /\.(snap|snapshot|golden|feature)$|\.(approved|verified)\.\w+$/,
];

const HARNESS = [
  /^(\.npmrc|\.yarnrc(\.yml)?|\.pnpmfile\.cjs|bunfig\.toml|\.env\.test(\.\w+)?|mocha\.opts|jasmine\.(json|m?js))$/,
  /^(\.(mocha|nyc|c8|tap|babel|swc)rc|setupTests|tsconfig\.(test|spec))(\.\w+)?$/,
  /^(jest|vitest|playwright|cypress|karma|ava|nyc|babel|wdio)[.-]([\w-]+\.)?(conf|config|setup|preset|workspace|e2e)\.[\w.]+$/,
  /^(conftest|noxfile|pytest|unittest|sitecustomize|usercustomize)\.py$|^\.?(pytest\.(ini|toml)|tox\.(ini|toml)|coveragerc)$/,
  /^(nextest\.toml|junit-platform\.properties|testng\.xml|(maven|jvm)\.config|gradlew|mvnw)$/,
  /^(xunit\.runner\.json|Directory\.Build\.rsp)$|\.runsettings$/,
];
const HARNESS_PATH = /(^|\/)\.cargo\/config(\.toml)?$|(^|\/)node_modules\/\.bin\/|^\.runtree\/config\.ya?ml$/;

const DOTNET_PROJECT = /\.((cs|fs|vb)proj|slnx?|props|targets)$|^packages\.lock\.json$/;
const DEPENDENCIES = [
  /^(package\.json|package-lock\.json|npm-shrinkwrap\.json|pnpm-(lock|workspace)\.yaml|(yarn|bun)\.lockb?)$/,
  /^(pyproject\.toml|setup\.(py|cfg)|Pipfile(\.lock)?|(uv|poetry|pdm)\.lock|[\w-]*(requirements|constraints)[\w-]*\.(txt|in))$/,
  /^(Cargo\.(toml|lock)|rust-toolchain(\.toml)?|go\.(mod|sum|work|work\.sum))$/,
  /^(pom\.xml|(build|settings)\.gradle(\.kts)?|gradle(-wrapper)?\.(properties|lockfile)|libs\.versions\.toml)$/,
  /^(global\.json|nuget\.config|\.nvmrc|\.(node|python|java)-version|\.tool-versions)$/i,
  DOTNET_PROJECT,
];
const DEPENDENCY_PATH =
  /^(vendor|\.yarn)\/|(^|\/)patches\/[^/]+\.patch$|(^|\/)requirements\/[^/]+\.(txt|in)$/;

export function isFixture(path: string): boolean {
  return FIXTURES.test(path);
}

export function partOf(path: string, { declared, programs }: Hints): Part {
  const name = nameOf(path);
  const isNamed = (names: RegExp[]): boolean => names.some((pattern) => pattern.test(name));
  if (DEPENDENCY_PATH.test(path)) return 'dependencies';
  if (isFixture(path) && !/^(conftest\.py|junit-platform\.properties)$/.test(name)) return 'tests';
  if (isNamed(HARNESS) || HARNESS_PATH.test(path)) return 'harness';
  // A manifest deep among tests is a sample for them. One at their top, or of .NET, makes them a project.
  const isSample = looksLikeTest(path.replace(/([^/]+\/)?[^/]+$/, '')) && !DOTNET_PROJECT.test(name);
  if (isNamed(DEPENDENCIES) && !isSample) return 'dependencies';
  if (declared.has(path) || looksLikeTest(path)) return 'tests';
  return programs.has(path) ? 'harness' : 'code';
}

/** Such as `test-run.ts` and `api-spec.js`, which are as often code. */
export function hasDoubtfulName(path: string, { declared, programs }: Hints): boolean {
  const name = nameOf(path);
  return (
    /^(test-[\w-]+|[\w-]+-(test|spec))\.[cm]?[jt]sx?$/.test(name) &&
    !/setup|util|helper|data|fixture|mock|env|config/.test(name) &&
    !declared.has(path) &&
    !programs.has(path) &&
    !looksLikeTest(path.slice(0, -name.length))
  );
}

function looksLikeTest(path: string): boolean {
  // What Maven and Gradle keep there is code, even in a package named `test`.
  const place = path.replace(/(^|\/)src\/main\/.*/s, '/');
  return hasTestName(place) || MORE_TESTS.some((pattern) => pattern.test(place));
}

const RUNS_FILE =
  /(?:\b(?:node|tsx|ts-node|bash|sh|source|python3?) +(?:-\S{1,80} +){0,9}|\s(?:--require|-r|--import|--config|-c)[ =]|(?:^|[;&|(]) ?(?=\.\/))['"]?([\w./-]+)/gm;
/** A command may also start the program that it tests, which is code. */
const RUNNER_NAME = /\.(ba)?sh$|test|spec|check|verify|lint|setup|config|(^|[/_-])(ci|run)\b/i;

const TASK_FILES: [runner: RegExp, files: string[]][] = [
  [/\bmake\b/, ['Makefile', 'makefile', 'GNUmakefile']],
  [/\bjust\b/, ['justfile', 'Justfile', '.justfile']],
  [/\btask\b/, ['Taskfile.yml', 'Taskfile.yaml']],
  [/\bturbo\b/, ['turbo.json']],
  [/\bnx\b/, ['nx.json']],
];

/** The repository's own files by which these commands run tests. */
export function programsRunBy(commands: string[]): Set<string> {
  const text = commands.join('\n');
  const paths = [...text.matchAll(RUNS_FILE)].map(([, path = '']) => path.replace(/^\.\//, ''));
  return new Set([
    ...paths.filter((path) => RUNNER_NAME.test(path)),
    ...TASK_FILES.flatMap(([runner, files]) => (runner.test(text) ? files : [])),
  ]);
}
