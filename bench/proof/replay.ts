// Replays real commits as a `command` agent's work, and compares what a proof finds with their labels.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { fetchingStack } from '../../tests/support/fetching-stack';
import type { Api } from '../../tests/support/api';
import { until } from '../../tests/support/until';
import { startWorkflow } from '../../tests/support/workflow';
import { type Commit, commitsOf, git, REPOSITORIES } from './commits';
import { hollowScript } from './hollow';
import { type Proof, type Replay, report } from './report';

const USAGE = 'Usage: npm run bench -- proof <folder> [<owner>/<name> | <commit>]...';
const LIMIT_SECONDS = 1800;

/** The folder holds clones as `<owner>/<name>`. Results are kept in its `.proofs`, and only missing ones are made. */
export async function proof([path, ...named]: string[]): Promise<void> {
  if (!path) throw new Error(USAGE);
  const folder = resolve(path);
  const missing = REPOSITORIES.filter(({ name }) => !existsSync(join(folder, name)));
  if (missing.length > 0) {
    throw new Error(`${folder} needs clones of ${missing.map(({ name }) => name).join(', ')}.`);
  }

  const all = REPOSITORIES.flatMap((repository) => commitsOf(repository, join(folder, repository.name)));
  const isNamed = ({ repository, id }: Commit, word: string): boolean =>
    repository.name === word || id.startsWith(word);
  const unknown = named.find((word) => !all.some((commit) => isNamed(commit, word)));
  if (unknown) throw new Error(`${unknown} is not among the commits. ${USAGE}`);
  const fileOf = ({ id }: Commit): string => join(folder, '.proofs', `${id}.json`);
  const due = all.filter(
    (commit) =>
      !existsSync(fileOf(commit)) && (named.length === 0 || named.some((word) => isNamed(commit, word))),
  );

  if (due.length > 0) {
    // With one slot, no row is slowed by another, so their times can be added up.
    await using stack = await fetchingStack({ RUNTREE_SLOTS: '1' });
    for (const commit of due) {
      const result = await replay(stack.admin, commit, join(folder, commit.repository.name));
      mkdirSync(dirname(fileOf(commit)), { recursive: true });
      writeFileSync(fileOf(commit), JSON.stringify(result, null, 2));
      console.error(
        `${commit.repository.name} ${commit.id.slice(0, 10)}: ${result.proof.failure ?? 'proven'}`,
      );
    }
  }
  const done = all.filter((commit) => existsSync(fileOf(commit)));
  console.log(
    report(done.map((commit) => ({ ...commit, ...JSON.parse(readFileSync(fileOf(commit), 'utf8')) }))),
  );
  if (done.length < all.length) {
    console.log(`\nOnly ${done.length} of the ${all.length} commits have been replayed.`);
  }
}

async function replay(api: Api, commit: Commit, clone: string): Promise<Replay> {
  const { repository, id, kind } = commit;
  const { setup, command } = repository;
  const script = (prompt: string): object => ({ kind: 'agent', agent: 'command', prompt });
  // The variable is part of the setup cache's key, so that neither kind of gate is spared a setup by the other.
  const gate = (key: string): object => ({ kind: 'gate', [key]: command, env: { GATE: key }, timeout: '5m' });
  const steps = Object.entries({
    work: script(`git diff --binary ${id}^ ${id} | git apply`),
    plain: gate('run'),
    proof: gate('prove'),
    ...(kind === 'fix' && { empty: script(hollowScript(commit, clone)), hollow: gate('prove') }),
  });
  const nodes = steps.map(([name, node], index) => {
    const next = steps[index + 1]?.[0];
    return [name, { ...node, next: next && { succeeded: next, ...(name === 'plain' && { failed: next }) } }];
  });

  const baseBranch = git(clone, 'branch', '--show-current').trim();
  const run = await startWorkflow(api, ` ${JSON.stringify(Object.fromEntries(nodes))}`, {
    project: await api.project(clone, { baseBranch, image: 'node', setup }),
    ref: git(clone, 'rev-parse', `${id}^`).trim(),
  });
  await until('the replay to finish', async () => (await run.read()).finishedAt, LIMIT_SECONDS);

  const proofAt = async (name: string): Promise<Proof> => {
    const {
      output = null,
      failure,
      children = [],
    } = (await run.node(name)) ?? { failure: (await run.read()).failure };
    const failed = failure && children.length > 0 ? await api.handle(children[0]).texts('output') : undefined;
    const rowsMs = children.map(({ runningMs }) => runningMs);
    return { output, failure: failure?.message, log: failed?.slice(-60), rowsMs };
  };
  return {
    plainMs: (await run.node('plain'))?.runningMs ?? 0,
    proof: await proofAt('proof'),
    hollow: kind === 'fix' ? await proofAt('hollow') : undefined,
  };
}
