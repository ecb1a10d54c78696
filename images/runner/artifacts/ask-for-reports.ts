// Has a gate's test runners write a report, where that changes nothing else that they do.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CHECKOUT, PROMPT_FILE } from '../../layout';
import { ARTIFACTS } from '../../saved-artifacts';
import { gitIn } from '../git';
import { COMMANDS, programsOn } from '../packages/places';
import { unlessItThrows } from '../unless-it-throws';

/** At any depth. */
const PYTEST_SETTINGS = ['*pytest.ini', '*pytest.toml', '*pyproject.toml', '*tox.ini', '*setup.cfg'];
const SCRIPTS = ['*[Mm]akefile', '*[Jj]ustfile', '*noxfile.py', '*.sh'];
/**
 * pytest fills in `$PWD`, so that each project of a repository has a report of its own.
 * In the default family `record_property` warns, which fails a project that makes errors of warnings.
 */
const PYTEST_OPTIONS = `--junitxml=${ARTIFACTS}/pytest$PWD/junit.xml -o junit_family=xunit1`;
const RUNS_NODE_TEST = /\bnode\b[^\n]{0,200} --test(?![\w-])/;

/** Returns the variables for the gate's command. Those that it has already stay as they are. */
export async function askForReports(env: Record<string, string>): Promise<Record<string, string>> {
  if ([PROMPT_FILE, join(CHECKOUT, 'package.json')].some((file) => holds(file, RUNS_NODE_TEST))) {
    unlessItThrows(() => wrapNode(env.PATH ?? process.env.PATH));
  }
  const asked = {
    ...((await mayAskPytest()) && { PYTEST_ADDOPTS: PYTEST_OPTIONS }),
    GOTESTSUM_JUNITFILE: `${ARTIFACTS}/gotestsum.xml`,
    VSTestLogger: 'trx',
  };
  return Object.fromEntries(Object.entries(asked).filter(([name]) => !(name in env || name in process.env)));
}

/** The variable would move a report that the settings name, and pytest refuses it where its plugin is turned off. */
async function mayAskPytest(): Promise<boolean> {
  const mentions = async (pattern: string, files: string[]): Promise<boolean> =>
    (await gitIn(CHECKOUT).ask('grep', '--quiet', '-E', pattern, '--', ...files)) !== undefined;
  const found = await Promise.all([
    mentions('junit-?xml', PYTEST_SETTINGS),
    mentions('no:junitxml', SCRIPTS),
  ]).catch(() => [true]);
  return !found.includes(true) && !holds(PROMPT_FILE, /junit-?xml/);
}

/**
 * A script and not NODE_OPTIONS, with which a command that names a reporter of its own would fail.
 * The log keeps the reporter that it would have had. Node's permission model would forbid writing the report.
 */
function wrapNode(path: string | undefined): void {
  const [node] = programsOn(path, 'node');
  if (!node) return;
  const [major = 0, minor = 0] = execFileSync(node, ['--version']).toString().slice(1).split('.').map(Number);
  if (major < 20 || (major === 20 && minor < 11)) return;
  const reporters = [
    `--test-reporter=${major < 23 ? 'tap' : 'spec'} --test-reporter-destination=stdout`,
    '--test-reporter=junit --test-reporter-destination="$report"',
  ];
  const script = [
    '#!/bin/sh',
    'case " $* $NODE_OPTIONS " in',
    '  *--test-reporter* | *-config-file* | *-permission*) ;;',
    '  *" --test "*)',
    `    report=${ARTIFACTS}/node-test.xml; count=1`,
    `    while [ -e "$report" ]; do report=${ARTIFACTS}/node-test-$((count += 1)).xml; done`,
    `    [ -n "$NODE_TEST_CONTEXT" ] || set -- ${reporters.join(' ')} "$@" ;;`,
    'esac',
    `exec '${node}' "$@"`,
    '',
  ];
  mkdirSync(COMMANDS, { recursive: true });
  writeFileSync(join(COMMANDS, 'node'), script.join('\n'), { mode: 0o755 });
}

function holds(file: string, pattern: RegExp): boolean {
  return unlessItThrows(() => pattern.test(readFileSync(file, 'utf8'))) ?? false;
}
