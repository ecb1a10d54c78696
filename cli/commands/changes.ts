// The commands for a run's changes: diff and apply.
import { Option } from '@commander-js/extra-typings';
import type { RuntreeClient } from '../../client';
import { sameRepo } from '../../domain/project/repo-url';
import { describeChanges, type Run } from '../../domain/run/run';
import { flatten } from '../../domain/run/tree';
import { applyPatch, hasPatch, ownSecretFiles } from '../checkout/apply';
import { addressesOf, askGit, checkoutRoot } from '../checkout/git';
import { findRun } from '../lookup';
import { printable, type Paint } from '../output';
import { collect } from '../parsers';
import { shortId } from '../render';
import { openSession, type Program } from '../session';

export function addChangeCommands(program: Program): void {
  program
    .command('diff')
    .description("Print a run's changes as a patch")
    .argument('<run>')
    .option('--all', 'with the changes of the runs before it, as for a follow-up')
    .addOption(
      new Option(
        '--since <run>',
        "only how the change differs from that run's, without what a newer base brought",
      ).conflicts(['all', 'aside']),
    )
    .option('--aside <number>', 'instead, work that its agent left aside; `runtree show` lists that', Number)
    .action(async (id, { all, since, aside }) => {
      const { client, out } = openSession(program);
      const run = await findRun(client, id);
      const earlier = since === undefined || since === 'origin' ? undefined : await findRun(client, since);
      const isWhole = all ?? since === 'origin';
      const patch = await client.diff(run.id, { since: isWhole ? 'origin' : earlier?.id, aside });
      const left = aside === undefined ? [] : (await client.leftAside(run.id)).items;
      const { baseCommit, commit, changes }: Partial<Pick<Run, 'baseCommit' | 'commit' | 'changes'>> =
        left.find(({ runId, number }) => runId === run.id && number === aside) ??
        (isWhole || earlier ? { baseCommit: earlier?.commit ?? run.originCommit, commit: run.commit } : run);

      if (patch.length === 0 && !out.json) out.warn(nothingToShow(run, earlier));
      // A patch is bytes, and a pipe gets them as they are.
      else if (!out.json && !process.stdout.isTTY) process.stdout.write(patch);
      else {
        out.result({ runId: run.id, baseCommit, commit, changes, patch: patch.toString() }, (paint) =>
          colour(patch, paint),
        );
      }
    });

  program
    .command('apply')
    .description("Bring a run's changes into this checkout: all of them, or none if they clash")
    .argument('<run>')
    .option('--exclude <glob>', 'leave these files out; repeat for more', collect)
    .option('--force', 'even if the run was on another repository')
    .action(async (id, { force, exclude = [] }) => {
      const { client, out } = openSession(program);
      const root = checkoutRoot('Go to the checkout that should get the changes.');
      const run = await findRun(client, id);
      const withEarlier = await lacksEarlierWork(client, run, root);
      const patch = await client.diff(run.id, withEarlier ? { since: 'origin' } : {});
      const report = (applied: boolean, text: string): void =>
        out.result({ runId: run.id, applied, changes: run.changes }, () => text);

      const merged = await mergedBranch(client, run, withEarlier);
      if (merged) {
        throw new Error(
          `Run ${shortId(run)} has merged ${printable(merged)}, which a patch cannot bring. Push the work with \`runtree publish ${shortId(run)}\`, and pull its branch.`,
        );
      }
      if (patch.length === 0 || !run.changes) return report(false, nothingToShow(run));
      const { repoUrl } = await client.project(run.projectId);
      if (!force && !belongsTo(run, repoUrl, root)) {
        throw new Error(
          `Run ${shortId(run)} was on ${repoUrl}, and this is another repository. Add --force to apply it anyway.`,
        );
      }
      for (const path of ownSecretFiles(root, patch)) {
        out.warn(`The agent made its own ${path}. Yours stays as it is; \`runtree diff\` shows the agent's.`);
      }
      if (!applyPatch(root, patch, exclude)) return report(false, 'This checkout has those changes already.');
      if (/^\+.*\[redacted:\w+\]/m.test(patch.toString())) {
        out.warn('The agent wrote a secret. Search the files for [redacted: and mend them.');
      }
      const caveat =
        run.status === 'succeeded' ? '' : ` The run ended as ${run.status}, so they may be unfinished.`;
      const extent = withEarlier
        ? ', with the work that it followed up'
        : `: ${describeChanges(run.changes)}`;
      report(
        true,
        `Applied to the working tree${exclude.length > 0 ? ', but for the excluded files' : extent}.${caveat}`,
      );
    });
}

/** The changes of a follow-up or a shell make no sense without those that it built on. */
async function lacksEarlierWork(client: RuntreeClient, run: Run, root: string): Promise<boolean> {
  if (run.parentRunId || run.originCommit === run.baseCommit) return false;
  let before = run;
  while (before.commit !== run.baseCommit) {
    const earlier = before.followUpOfRunId ?? before.input.shell?.runId;
    if (!earlier) break;
    before = await client.run(earlier);
  }
  if (before.commit !== run.baseCommit && run.input.shell) {
    const steps = flatten(await client.tree(before.rootRunId));
    before = steps.find(({ commit, finishedAt }) => finishedAt && commit === run.baseCommit) ?? before;
  }
  return !hasPatch(root, await client.diff(before.id, { since: 'origin' }));
}

/** The base branch, if the patch leaves out what came with it. */
async function mergedBranch(
  client: RuntreeClient,
  run: Run,
  withEarlier: boolean,
): Promise<string | undefined> {
  const { changes, originCommit, baseCommit } = run;
  const earlier = run.followUpOfRunId ?? run.input.shell?.runId;
  if (changes?.merged || !withEarlier || !earlier || originCommit === baseCommit) return changes?.merged;
  return mergedBranch(client, await client.run(earlier), true);
}

function nothingToShow(run: Run, earlier?: Run): string {
  if (earlier) return `Run ${shortId(run)} makes the same change as run ${shortId(earlier)}.`;
  if (run.changes?.merged) return `Run ${shortId(run)} only merged ${printable(run.changes.merged)}.`;
  return run.changes
    ? `Run ${shortId(run)} changed nothing.`
    : `Run ${shortId(run)} ended as ${run.status} and no changes were saved.`;
}

function belongsTo({ originCommit }: Run, repoUrl: string, root: string): boolean {
  return (
    addressesOf(root).some((url) => sameRepo(url, repoUrl)) ||
    askGit(root, ['cat-file', '-e', originCommit ?? '']) !== undefined
  );
}

function colour(patch: Buffer, paint: Paint): string {
  return printable(patch.toString().trimEnd())
    .replace(/^\+.*/gm, (line) => paint.green(line))
    .replace(/^-.*/gm, (line) => paint.red(line))
    .replace(/^diff --git.*/gm, (line) => paint.bold(line));
}
