// The commands that start a run: run, restart and replay.
import { basename } from 'node:path';
import { Option } from '@commander-js/extra-typings';
import { MAX_PROMPT_BYTES } from '../../domain/limits';
import type { Project } from '../../domain/project';
import { repoIdentity } from '../../domain/repo-url';
import type { Run } from '../../domain/run';
import { shorten } from '../../domain/text';
import { absoluteRepoUrl, addressesOf, checkoutRoot } from '../checkout/git';
import { uploadCheckout } from '../checkout/upload';
import { agentChanges, agentFlags, taskChanges, taskFlags, type WatchFlags, watchFlags } from '../flags';
import { readText } from '../input';
import { findProject, findProjectOf, findRun, findTask } from '../lookup';
import { inert } from '../output';
import { shortId } from '../render';
import { openSession, type Program, type Session } from '../session';
import { detachOnInterrupt, exitCodeOf, howToReturn, watchRun } from '../watch';

const DERIVED_TITLE_LENGTH = 72;

const RUN_HELP = `
In a git checkout the agent gets what you see: HEAD and your uncommitted, unignored files. Your checkout is
not touched. With --ref, --repo or --project it starts from the remote instead.

Examples:
  runtree run "fix the flaky test"
  runtree run --file task.md --attach screenshot.png --ref main
  echo 'npm test' | runtree run --agent command

Exit code: 0 succeeded, 1 failed, 2 could not start, 3 cancelled, 130 detached by Ctrl-C.`;

export function addStartCommands(program: Program): void {
  watchFlags(taskFlags(program.command('run').argument('[prompt]', 'what to do; without it, stdin is read')))
    .description('Make a task, run it and follow it')
    .addOption(new Option('--project <name>', 'an existing project').conflicts('repo'))
    .option('--repo <url>', 'a repository; its project is made if need be')
    .addHelpText('after', RUN_HELP)
    .action(async (argument, flags) => {
      const session = openSession(program);
      const prompt = await readPrompt(argument, flags);
      const changes = await taskChanges(session.client, { ...flags, file: undefined });
      const task = await session.client.createTask({
        ...changes,
        ...(await chooseSource(session, flags)),
        prompt,
        title: flags.title ?? titleOf(prompt),
        agent: flags.agent ?? 'claude',
      });
      await attend(session, await session.client.startRun(task.id), flags);
    });

  watchFlags(taskFlags(program.command('restart').argument('<task>', 'a task, or one of its runs')))
    .description('Run a task again; flags edit the task first')
    .addOption(new Option('--upload', 'start from this checkout as it is now').conflicts('ref'))
    .action(async (id, flags) => {
      const session = openSession(program);
      const task = await findTask(session.client, id);
      const changes = await taskChanges(session.client, flags, task.limits);
      if (flags.upload) {
        changes.snapshotId = await uploadCheckout(
          session,
          task.projectId,
          checkoutRoot('Leave out --upload.'),
        );
        changes.ref = null;
      }
      await attend(session, await session.client.restartTask(task.id, changes), flags);
    });

  watchFlags(agentFlags(program.command('replay').argument('<run>')))
    .description('Repeat a run from the same commit; flags apply to this run only')
    .action(async (id, flags) => {
      const session = openSession(program);
      const original = await findRun(session.client, id);
      const overrides = await agentChanges(session.client, flags);
      await attend(session, await session.client.replayRun(original.id, { overrides }), flags);
    });
}

async function attend({ client, out }: Session, run: Run, { detach, verbosity }: WatchFlags): Promise<void> {
  const started = `Started run ${shortId(run)} (attempt ${run.attempt}): ${inert(run.title)}`;
  if (detach) return out.result(run, () => `${started}\n${howToReturn(run)}`);
  detachOnInterrupt(run, out);
  out.note(started);
  process.exitCode = exitCodeOf(await watchRun(client, run, out, verbosity));
}

async function readPrompt(
  argument: string | undefined,
  flags: { prompt?: string; file?: string },
): Promise<string> {
  if (argument !== undefined && (flags.prompt ?? flags.file) !== undefined)
    throw new Error('Give the prompt one way only.');
  const typed = flags.prompt ?? (argument === '-' ? undefined : argument);
  const absent = typed === undefined && !flags.file && !argument && process.stdin.isTTY;
  const prompt = absent ? '' : (typed ?? (await readText(flags.file ?? '-', MAX_PROMPT_BYTES)));
  if (!prompt.trim())
    throw new Error('The prompt is empty. Give it as an argument, with --file, or on stdin.');
  return prompt;
}

function titleOf(prompt: string): string {
  const lines = inert(prompt)
    .split('\n')
    .map((line) =>
      line
        .replace(/^#!.*|^#+ /, '')
        .replace(/\s+/g, ' ')
        .trim(),
    );
  return shorten(lines.find(Boolean) ?? 'Untitled', DERIVED_TITLE_LENGTH);
}

async function chooseSource(
  session: Session,
  flags: { project?: string; repo?: string; ref?: string },
): Promise<{ projectId: string; snapshotId?: string }> {
  if (flags.project) return { projectId: (await findProject(session.client, flags.project)).id };
  if (flags.repo)
    return { projectId: (await projectFor(session, absoluteRepoUrl(flags.repo), { verify: true })).id };

  const root = checkoutRoot('Name a repository with --repo or --project.');
  // An upload needs no access to the remote, so none is asked for.
  const { id: projectId } = await projectFor(session, addressesOf(root)[0], {
    verify: flags.ref !== undefined,
  });
  return flags.ref === undefined
    ? { projectId, snapshotId: await uploadCheckout(session, projectId, root) }
    : { projectId };
}

async function projectFor(
  { client, out }: Session,
  repoUrl: string,
  { verify }: { verify: boolean },
): Promise<Project> {
  const existing = await findProjectOf(client, repoUrl);
  if (existing) return existing;
  const project = await client.createProject({ name: basename(repoIdentity(repoUrl)), repoUrl, verify });
  out.note(`Created the project ${project.name} for ${project.repoUrl}`);
  return project;
}
