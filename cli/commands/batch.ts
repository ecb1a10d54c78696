import { ApiError } from '../../client';
import {
  type BatchFile,
  batchJsonSchema,
  MAX_BATCH_FILE_BYTES,
  readBatchFile,
} from '../../domain/batch/file';
import type { BatchInput } from '../../domain/batch/request';
import type { FieldError } from '../../domain/common/refusal';
import { localZone } from '../../domain/common/wall-clock';
import { describeFinding, InvalidFile } from '../../domain/environment/config';
import { modelChanges, type ModelFlags, modelFlags, watchFlags } from '../flags';
import { batchChanges, type BatchFlags, batchOptions, given } from '../handover/flags';
import { describePlan, describeSkips } from '../handover/views';
import { readText } from '../input';
import { findProfile, findTask } from '../lookup';
import { collect } from '../parsers';
import { priorityOption } from '../priority';
import { openSession, type Program, type Session } from '../session';
import { chooseProject, type SourceFlags, sourceFlags } from '../source';
import { announceAndFollow } from '../watch';

const HELP = `
Each item is worked and proven alone. Then all are verified together, and wait for one approval.
A batch starts from the remote's base branch. Flags outrank the file.

Examples:
  runtree batch --label ready --budget 40 --ready-by 07:30 --detach
  runtree batch --issue 12 --issue 14 --dry-run
  runtree batch backlog.yaml

backlog.yaml:
  items:
    - { key: totals, issue: 12 }
    - { key: export, prompt: Add a CSV export of the totals., needs: [totals] }`;

interface Flags extends BatchFlags, ModelFlags, SourceFlags {
  label?: string;
  issue?: string[];
  task?: string;
  profile?: string;
  priority?: BatchInput['priority'];
  dryRun?: boolean;
}

interface ReadFile {
  batch: BatchFile;
  /** Names the line, if the file is where that field came from. */
  describe?: (error: FieldError, request: BatchInput) => string | undefined;
}

export function addBatchCommand(program: Program): void {
  const command = program
    .command('batch')
    .description('Hand over a backlog, and get it back as one verified batch')
    .argument('[file]', 'a YAML file that lists the items, or - for stdin')
    .option('--label <name>', 'take the open issues with this label')
    .option('--issue <url-or-number>', 'take this issue; repeat for more', collect)
    .option('--task <id>', "take this task's subtasks")
    .addOption(priorityOption())
    .option('--dry-run', 'show the order, what is skipped, what is verified and the budget; start nothing')
    .option('--schema', "print the file's JSON Schema, for editors");
  for (const option of batchOptions()) command.addOption(option);

  sourceFlags(
    watchFlags(modelFlags(command, 'stop the batch once all its runs have spent this many dollars')),
  )
    .option('--profile <name>', "take the agents' settings from this profile")
    .addHelpText('after', HELP)
    .action(async (path, flags) => {
      if (flags.schema) return console.log(JSON.stringify(batchJsonSchema(), null, 2));
      if (!(path ?? flags.label ?? flags.issue ?? flags.task)) {
        throw new Error('Say what to hand over: a file, --label, --issue or --task.');
      }
      const file = path === undefined ? { batch: {} } : await readFile(path);
      const session = openSession(program);
      const { client, out } = session;
      const request = await requestOf(session, file.batch, flags);
      const withLines = (error: unknown): never => {
        throw withLinesOf(file, request, error);
      };

      if (flags.dryRun) {
        const plan = await client.call('POST /batches/preview', request).catch(withLines);
        return out.result(plan, (paint) => describePlan(plan, request.timezone ?? localZone(), paint));
      }
      const run = await client.call('POST /batches', request).catch(withLines);
      if (run.spec.type === 'batch' && run.spec.skipped?.length) {
        out.note(describeSkips(run.spec.skipped, out.paint));
      }
      await announceAndFollow(session, run, flags);
    });
}

async function readFile(path: string): Promise<ReadFile> {
  const { batch, errors, locate } = readBatchFile(await readText(path, MAX_BATCH_FILE_BYTES));
  if (!batch) throw new InvalidFile(path, errors);
  return {
    batch,
    describe({ field, message }, request) {
      const steps = field.split('.');
      const name = steps[0] as keyof BatchFile;
      const isInFile =
        name === 'items'
          ? !steps[1] || batch.items?.[Number(steps[1])]
          : name in batch && batch[name] === request[name];
      return isInFile ? describeFinding(path, locate({ path: steps, message })) : undefined;
    },
  };
}

async function requestOf(session: Session, file: BatchFile, flags: Flags): Promise<BatchInput> {
  const { client } = session;
  const task = flags.task === undefined ? undefined : await findTask(client, flags.task);
  const profileId = flags.profile && (await findProfile(client, flags.profile)).id;
  const isReplaced = profileId ?? (flags.agent && flags.agent !== (file.agent ?? flags.agent));
  const { agent, model, reasoning, profile, profileId: ownProfileId, ...withoutAgent } = file;
  const issues = flags.issue?.flatMap((list) => list.split(',')) ?? [];
  const implied = (flags.project ?? flags.repo) ? undefined : (task?.projectId ?? file.projectId);

  return {
    timezone: localZone(),
    ...(isReplaced ? withoutAgent : file),
    ...batchChanges(flags),
    ...given({ ...modelChanges(flags, { budget: file.budget, limits: file.limits }), profileId }),
    ...given({ label: flags.label, taskId: task?.id, priority: flags.priority }),
    items: [...(file.items ?? []), ...issues.map((issue) => ({ issue }))],
    projectId: implied ?? (await chooseProject(session, flags, { isDryRun: flags.dryRun })).id,
  };
}

function withLinesOf({ describe }: ReadFile, request: BatchInput, error: unknown): unknown {
  if (error instanceof ApiError && error.problem.errors) {
    const line = (each: FieldError): string => describe?.(each, request) ?? `${each.field}: ${each.message}`;
    error.message = error.problem.errors.map(line).join('\n');
  }
  return error;
}
