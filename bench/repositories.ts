// Whether public repositories pass their own tests in Runtree with no setting, if they do in a plain clone.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { Stack } from '../tests/support/stack';
import { until } from '../tests/support/until';
import { commandsFor, LIMIT_SECONDS, testInPlainClone } from './plain-clone';

const USAGE = 'Usage: npm run bench -- repositories <folder> [--only outside|runtree] [<owner>/<name>...]';
const TARGET = 0.9;

interface Outcome {
  passed: boolean;
  log: string;
  /** Runtree's message, for a failure. */
  why?: string;
}

interface Result extends Omit<Outcome, 'log'> {
  commit: string;
  seconds: number;
}

/** The folder holds clones as `<owner>/<name>`. Results and logs are kept in its `.results`. */
export async function repositories(args: string[]): Promise<void> {
  const options = { only: { type: 'string' } } as const;
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  const [path, ...named] = positionals;
  if (!path || ![undefined, 'outside', 'runtree'].includes(values.only)) throw new Error(USAGE);
  const folder = resolve(path);
  const all = clonesIn(folder);
  const unknown = named.find((name) => !all.includes(name));
  if (unknown ?? all.length === 0) throw new Error(`${folder} has no clone ${unknown ?? 'at all'}. ${USAGE}`);
  const chosen = named.length > 0 ? named : all;

  // What passes outside does not change with Runtree, so it is tried again only when asked for.
  const isDue = (name: string): boolean =>
    values.only ? values.only === 'outside' : !resultOf(folder, name, 'outside');
  for (const name of chosen.filter(isDue)) await record(folder, name, 'outside', testInPlainClone);

  if (values.only !== 'outside') {
    const network = Object.entries(process.env).filter(([name]) =>
      /^(NODE_EXTRA_CA_CERTS|(https?|no)_proxy|npm_config_registry)$/i.test(name),
    );
    await using stack = await new Stack(undefined, Object.fromEntries(network)).up();
    for (const name of chosen) await record(folder, name, 'runtree', (clone) => testInRuntree(stack, clone));
  }
  console.log(report(folder, all));
}

function clonesIn(folder: string): string[] {
  const inside = (path: string): string[] =>
    readdirSync(path, { withFileTypes: true }).flatMap((entry) => (entry.isDirectory() ? entry.name : []));
  return inside(folder)
    .flatMap((owner) => inside(join(folder, owner)).map((name) => `${owner}/${name}`))
    .filter((name) => existsSync(join(folder, name, '.git')))
    .sort();
}

async function testInRuntree({ admin }: Stack, clone: string): Promise<Outcome> {
  const project = await admin.project(clone, { baseBranch: git(clone, 'branch', '--show-current') });
  const run = await admin.start(commandsFor(clone).test, {
    project,
    limits: { timeoutSeconds: LIMIT_SECONDS },
  });
  // The first run that needs a toolchain also waits for its download.
  await until('the run to finish', async () => (await run.read()).finishedAt, 3 * LIMIT_SECONDS);
  const { status, failure } = await run.read();
  const log = (await run.events()).map(({ type, text }) => `${type}: ${text}`).join('\n');
  return { passed: status === 'succeeded', why: failure?.message, log };
}

async function record(
  folder: string,
  name: string,
  side: string,
  test: (clone: string) => Promise<Outcome>,
): Promise<void> {
  const clone = join(folder, name);
  const began = performance.now();
  const { log, ...outcome } = await test(clone);
  const seconds = Math.round((performance.now() - began) / 1000);
  const result: Result = { ...outcome, seconds, commit: git(clone, 'rev-parse', 'HEAD') };

  const file = join(folder, '.results', name, side);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(`${file}.log`, log);
  writeFileSync(`${file}.json`, JSON.stringify(result));
  console.error(`${name}, ${side}: ${cell(result)} ${result.why ?? ''}`);
}

/** Undefined unless there is one for the clone's present commit. */
function resultOf(folder: string, name: string, side: string): Result | undefined {
  const file = join(folder, '.results', name, `${side}.json`);
  const result = existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : undefined;
  return result?.commit === git(join(folder, name), 'rev-parse', 'HEAD') ? result : undefined;
}

function report(folder: string, names: string[]): string {
  const rows = names.map((name) => ({
    name,
    commit: git(join(folder, name), 'rev-parse', '--short=12', 'HEAD'),
    outside: resultOf(folder, name, 'outside'),
    runtree: resultOf(folder, name, 'runtree'),
  }));
  const counted = rows.filter(({ outside }) => outside?.passed);
  const passed = counted.filter(({ runtree }) => runtree?.passed).length;
  const isMet = counted.length > 0 && passed >= TARGET * counted.length;
  return [
    '| Repository | Commit | Plain clone | Runtree |',
    '| --- | --- | --- | --- |',
    ...rows.map((row) => `| ${row.name} | \`${row.commit}\` | ${cell(row.outside)} | ${cell(row.runtree)} |`),
    '',
    `Of the ${counted.length} that pass in a plain clone, ${passed} pass in Runtree. The target of ${100 * TARGET}% is ${isMet ? 'met' : '**missed**'}.`,
  ].join('\n');
}

function cell(result: Result | undefined): string {
  return result ? `${result.passed ? 'passed' : '**failed**'}, ${result.seconds} s` : 'not tried';
}

function git(clone: string, ...args: string[]): string {
  return execFileSync('git', args, { cwd: clone, encoding: 'utf8' }).trim();
}
