// The commands that start a run: run, follow-up, restart and replay.
import { Option } from '@commander-js/extra-typings';
import type { RuntreeClient } from '../../client';
import { MAX_PROMPT_BYTES } from '../../domain/sandbox/limits';
import type { Run } from '../../domain/run/run';
import { parseIssue } from '../../domain/forge/issue';
import { titleOf } from '../../domain/task/task';
import { flatten } from '../../domain/run/tree';
import type { Typed } from '../../domain/workflow/inputs';
import { includeOption } from '../checkout/upload';
import {
  agentChanges,
  agentFlags,
  budgetChange,
  budgetFlags,
  inputOption,
  inputValues,
  taskChanges,
  type TaskFlags,
  taskFlags,
  watchFlags,
} from '../flags';
import { readText } from '../input';
import { findRun, withTitle } from '../lookup';
import { printable } from '../output';
import { restart } from '../restart';
import { openSession, type Program, type Session } from '../session';
import { chooseSource, type SourceFlags, sourceFlags } from '../source';
import { announceAndFollow } from '../watch';
import { startWorkflowRun } from '../workflow-start';

const RESOLVE_ISSUE = 'Resolve the issue.';

const RUN_HELP = `
In a git checkout the agent gets what you see: HEAD and your uncommitted, unignored files, but for untracked
ones that usually hold secrets, such as .env. Your checkout is not touched.
With --ref, --repo, --project or --git-workflow it starts from the remote instead.

With --workflow change, the work is proven with the project's tests, waits for your approval and becomes a pull request.
It starts from the remote, unless --git-workflow none keeps the work as a diff.

Examples:
  runtree run --workflow change "fix the rounding of totals"
  runtree run --workflow change --issue 12 --budget 5
  runtree run "fix the flaky test"
  runtree run --file task.md --attach screenshot.png --ref main
  runtree run --issue 12 --git-workflow pull_request
  echo 'npm test' | runtree run --agent command

Exit code: 0 succeeded, 1 failed, 2 could not start, 3 cancelled, 130 detached by Ctrl-C.`;

export function addStartCommands(program: Program): void {
  sourceFlags(
    watchFlags(
      taskFlags(program.command('run').argument('[prompt]', 'what to do; without it, stdin is read')),
    ),
  )
    .description('Make a task, run it and follow it')
    .addOption(
      new Option('-w, --workflow <name>', 'run this workflow instead, such as the built-in change').conflicts(
        ['notes', 'parent'],
      ),
    )
    .addOption(inputOption())
    .addOption(includeOption())
    .addHelpText('after', RUN_HELP)
    .action(async (argument, flags) => {
      const session = openSession(program);
      if (flags.workflow) {
        const prompt = await readOptionalPrompt(argument, flags);
        const run = await runWorkflow(session, flags.workflow, { ...flags, prompt });
        return announceAndFollow(session, run, flags);
      }
      if (flags.input) throw new Error('--input needs --workflow.');
      const prompt = await readPrompt(argument, flags, flags.issue ? RESOLVE_ISSUE : '');
      const changes = await taskChanges(session.client, { ...flags, file: undefined });
      const source = await chooseSource(session, flags, {
        publishes: (changes.gitWorkflow ?? 'none') !== 'none',
      });
      const issue = changes.issue && (await withTitle(session.client, source.projectId, changes.issue));
      const task = await session.client.createTask({
        ...changes,
        ...source,
        issue,
        prompt,
        title: flags.title ?? titleOf(printable((prompt === RESOLVE_ISSUE && issue?.title) || prompt)),
        agent: flags.agent ?? (flags.profile ? null : 'claude'),
      });
      await announceAndFollow(session, await session.client.startRun(task.id), flags);
    });

  watchFlags(
    budgetFlags(
      program
        .command('follow-up')
        .argument('<run>')
        .argument('[prompt]', 'what to do next; without it, stdin is read'),
    ),
  )
    .description("Continue a finished run's conversation, from the work that it left")
    .option('-f, --file <path>', 'read the prompt from a file')
    .action(async (id, argument, flags) => {
      const session = openSession(program);
      const prompt = await readPrompt(argument, flags);
      const previous = await findRun(session.client, id);
      const budget = budgetChange(flags);
      await announceAndFollow(session, await session.client.followUp(previous.id, { prompt, budget }), flags);
    });

  watchFlags(
    taskFlags(program.command('restart').argument('<id>', 'a task, or a run of a task or a workflow')),
  )
    .description('Run a task or a workflow again; flags edit a task first')
    .addOption(new Option('--upload', 'start from this checkout as it is now').conflicts('ref'))
    .addOption(includeOption())
    .action(async (id, flags) => {
      const session = openSession(program);
      await announceAndFollow(session, await restart(session, id, flags), flags);
    });

  watchFlags(agentFlags(program.command('replay').argument('<run>')))
    .description('Repeat a run from the same commit; flags apply to this run only')
    .addOption(inputOption())
    .option(
      '--from <node>',
      "for a workflow: start at this node, by its name or its run's id, and reuse those before it",
    )
    .action(async (id, flags) => {
      const session = openSession(program);
      const { client } = session;
      const original = await findRun(client, id);
      const root = original.parentRunId ? await client.run(original.rootRunId) : original;
      const declared = (root.spec.type === 'workflow' && root.spec.node.used?.inputs) || {};
      const replay = await client.replayRun(original.id, {
        overrides: await agentChanges(client, flags),
        inputs: flags.input && inputValues(declared, flags.input),
        fromRunId: flags.from && (await findNodeRun(client, root, flags.from)),
      });
      await announceAndFollow(session, replay, flags);
    });
}

async function runWorkflow(
  session: Session,
  name: string,
  flags: TaskFlags & SourceFlags & { input?: Typed },
): Promise<Run> {
  const { title, attachmentIds, prompt, ref, snapshotId, ...overrides } = await agentChanges(session.client, {
    ...flags,
    file: undefined,
  });
  const issue = flags.issue ? parseIssue(flags.issue) : undefined;
  return startWorkflowRun(session, name, flags, { title, attachmentIds, issue, overrides });
}

type PromptFlags = Pick<TaskFlags, 'prompt' | 'file'>;

async function readPrompt(argument: string | undefined, flags: PromptFlags, fallback = ''): Promise<string> {
  const prompt = (await readOptionalPrompt(argument, flags)) ?? fallback;
  if (prompt) return prompt;
  throw new Error('The prompt is empty. Give it as an argument, with --file, or on stdin.');
}

async function readOptionalPrompt(
  argument: string | undefined,
  flags: PromptFlags,
): Promise<string | undefined> {
  if (argument !== undefined && (flags.prompt ?? flags.file) !== undefined) {
    throw new Error('Give the prompt one way only.');
  }
  const typed = flags.prompt ?? (argument === '-' ? undefined : argument);
  const absent = typed === undefined && !flags.file && !argument && process.stdin.isTTY;
  const prompt = absent ? '' : (typed ?? (await readText(flags.file ?? '-', MAX_PROMPT_BYTES)));
  return prompt.trim() ? prompt : undefined;
}

/** Given a node's name, finds its latest run. */
async function findNodeRun(client: RuntreeClient, root: Run, nodeOrId: string): Promise<string> {
  const named = flatten(await client.tree(root.id)).filter(({ nodeId }) => nodeId === nodeOrId);
  if (new Set(named.map(({ parentRunId }) => parentRunId)).size > 1) {
    throw new Error(
      `Several bodies have a node ${nodeOrId}. Give the id of its run; \`runtree tree\` shows them.`,
    );
  }
  if (named.length === 0 && root.replayOfRunId && !/^[0-9a-f-]+$/.test(nodeOrId)) {
    throw new Error(
      `This replay has no run of ${nodeOrId}. For a node inside a reused one, replay ${root.replayOfRunId}.`,
    );
  }
  return (named.at(-1) ?? (await findRun(client, nodeOrId))).id;
}
