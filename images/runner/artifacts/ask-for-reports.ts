// Has a gate's test runners write a report, where that changes nothing else that they do.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CHECKOUT, PROMPT_FILE } from '../../layout';
import { ARTIFACTS } from '../../saved-artifacts';
import { COMMANDS, programsOn } from '../packages/places';
import { unlessItThrows } from '../unless-it-throws';

const PYTEST_SETTINGS = [
  'pytest.ini',
  '.pytest.ini',
  'pytest.toml',
  'pyproject.toml',
  'tox.ini',
  'setup.cfg',
];
const RUNS_NODE_TEST = /\bnode\b[^\n]{0,200} --test(?![\w-])/;

/** Returns the variables for the gate's command. Those that it has already stay as they are. */
export function askForReports(env: Record<string, string>): Record<string, string> {
  if ([PROMPT_FILE, join(CHECKOUT, 'package.json')].some((file) => holds(file, RUNS_NODE_TEST))) {
    unlessItThrows(() => wrapNode(env.PATH ?? process.env.PATH));
  }
  // The variable would outrank these files, and move the project's own report.
  const pytestHasReport = [PROMPT_FILE, ...PYTEST_SETTINGS.map((name) => join(CHECKOUT, name))].some((file) =>
    holds(file, /junit-?xml/),
  );
  const asked = {
    // pytest fills in the variable, so that each project of a repository has a report of its own.
    ...(!pytestHasReport && { PYTEST_ADDOPTS: `--junitxml=${ARTIFACTS}/pytest$PWD/junit.xml` }),
    GOTESTSUM_JUNITFILE: `${ARTIFACTS}/gotestsum.xml`,
    VSTestLogger: 'trx',
  };
  return Object.fromEntries(Object.entries(asked).filter(([name]) => !(name in env || name in process.env)));
}

/**
 * A script and not NODE_OPTIONS, with which a command that names a reporter of its own would fail.
 * The log keeps the reporter that it would have had.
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
    '  *" --test-reporter"* | *-config-file*) ;;',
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
