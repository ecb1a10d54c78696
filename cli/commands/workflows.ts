import { statSync } from 'node:fs';
import { ApiError } from '../../client';
import { describeFinding, InvalidFile } from '../../domain/environment/config';
import { parseIssue } from '../../domain/forge/issue';
import { MAX_WORKFLOW_BYTES } from '../../domain/sandbox/limits';
import type { FieldError } from '../../domain/common/refusal';
import type { Workflow } from '../../domain/workflow/saved';
import { askGit } from '../checkout/git';
import { includeOption } from '../checkout/upload';
import { inputOption, inputValues } from '../flags';
import { readText } from '../input';
import { type Columns, cursorOption, limitOption, printPage } from '../listing';
import { findProject } from '../lookup';
import { ago, shortId } from '../render';
import { findRepoWorkflow, printRepoWorkflows } from '../repo-workflows';
import { openSession, type Program, type Session } from '../session';
import { chooseSource, sourceFlags } from '../source';
import { announceAndFollow } from '../watch';

const COLUMNS: Columns<Workflow> = {
  WORKFLOW: shortId,
  NAME: ({ name }) => name,
  VERSION: ({ version }) => String(version),
  SAVED: ({ createdAt }) => ago(createdAt),
  INPUTS: ({ inputs }) => Object.keys(inputs).join(', '),
};

const RUN_HELP = `
A file is saved first, if it has changed. A name is that of a saved workflow, or else of one in the repository's
.runtree/workflows. The run starts from your checkout, as \`runtree run\` does, unless you name
a project or the workflow has a default one and you are outside a checkout. A workflow that pushes its work
always starts from the remote.

Example:
  runtree workflow run examples/best-of-three.yaml --input goal="Fix the flaky test"`;

export function addWorkflowCommands(program: Program): void {
  const workflows = program
    .command('workflow')
    .alias('workflows')
    .description('Validate, save and run workflow files');

  workflows
    .command('list', { isDefault: true })
    .description('List saved workflows (the default)')
    .option('--project <name>', "instead, those in .runtree/workflows on this project's base branch")
    .addOption(limitOption())
    .addOption(cursorOption())
    .action(async ({ project, ...paging }) => {
      const session = openSession(program);
      if (project) return printRepoWorkflows(session, { project });
      const page = await session.client.workflows(paging);
      printPage(session.out, page, COLUMNS, 'No workflows. `runtree workflow save FILE` adds one.');
    });

  workflows
    .command('validate')
    .description('Check a file without saving it')
    .argument('<file>')
    .action(async (file) => {
      const session = openSession(program);
      const source = await readText(file, MAX_WORKFLOW_BYTES);
      const validation = await printFindings(session, file, session.client.validateWorkflow(source));
      session.out.result(validation, () => `${file} is valid.`);
    });

  workflows
    .command('save')
    .description('Save a file as a new version')
    .argument('<file>')
    .option('--project <name>', 'its default project')
    .action(async (file, { project }) => {
      const session = openSession(program);
      const source = await readText(file, MAX_WORKFLOW_BYTES);
      const projectId = project && (await findProject(session.client, project)).id;
      const saved = await printFindings(session, file, session.client.saveWorkflow({ source, projectId }));
      session.out.result(saved, () => `Saved ${saved.name} as version ${saved.version}.`);
    });

  sourceFlags(workflows.command('run').argument('<file-or-name>'))
    .description('Run a workflow, and draw its tree')
    .addOption(inputOption())
    .option('--ref <ref>', "start from the remote's branch, tag or full commit id")
    .addOption(includeOption())
    .option('--title <text>', "the run's title")
    .option('--issue <url-or-number>', 'link an issue')
    .option('-d, --detach', 'start the run and return')
    .addHelpText('after', RUN_HELP)
    .action(async (fileOrName, flags) => {
      const session = openSession(program);
      const { client, out } = session;
      const issue = flags.issue === undefined ? undefined : parseIssue(flags.issue);
      const start = { ref: flags.ref, title: flags.title, issue };
      const watching = { detach: flags.detach, verbosity: 'normal' } as const;
      const workflow = await findOrSave(session, fileOrName);
      if (!workflow) {
        const found = await findRepoWorkflow(session, fileOrName, flags);
        if (!found) {
          throw new Error(
            `${fileOrName} is neither a file nor a saved workflow, nor one in the repository's .runtree/workflows. \`runtree workflow list\` lists those.`,
          );
        }
        const { name, path, inputs, errors, warnings } = found.workflow;
        if (errors.length > 0) throw new InvalidFile(path, errors);
        for (const warning of warnings) out.warn(`warning: ${describeFinding(path, warning)}`);
        const body = { ...start, snapshotId: found.snapshotId, inputs: inputValues(inputs, flags.input) };
        const run = await client.call('POST /projects/:id/workflows/:name/runs', found.projectId, name, body);
        return announceAndFollow(session, run, watching);
      }

      const byDefault =
        workflow.projectId &&
        !flags.project &&
        !flags.repo &&
        askGit('.', ['rev-parse', '--git-dir']) === undefined;
      const run = await client.startWorkflow(workflow.id, {
        ...(byDefault ? {} : await chooseSource(session, flags, workflow)),
        inputs: inputValues(workflow.inputs, flags.input),
        ...start,
      });
      await announceAndFollow(session, run, watching);
    });

  workflows
    .command('schema')
    .description('Print the JSON Schema of workflow files, for an editor')
    .action(async () => {
      const { workflowJsonSchema } = await import('../../domain/workflow/file.js');
      console.log(JSON.stringify(workflowJsonSchema(), null, 2));
    });
}

/** Undefined for a name that no saved workflow has. */
async function findOrSave(session: Session, fileOrName: string): Promise<Workflow | undefined> {
  const { client } = session;
  if (!isFile(fileOrName) && /^\w[\w.-]*$/.test(fileOrName)) {
    const [saved] = (await client.workflows({ name: fileOrName })).items;
    if (!saved) return undefined;
    // Only for its warnings. What was saved still runs, even if it would not be accepted today.
    await printFindings(session, fileOrName, client.validateWorkflow(saved.source)).catch(() => undefined);
    return saved;
  }

  const source = await readText(fileOrName, MAX_WORKFLOW_BYTES);
  const { name } = await printFindings(session, fileOrName, client.validateWorkflow(source));
  const [latest] = (await client.workflows({ name })).items;
  return latest?.source === source ? latest : client.saveWorkflow({ source });
}

/** A folder may well have a workflow's name, such as `docs`. */
function isFile(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() === false;
}

/** Prints errors and warnings as compilers do, so that an editor can jump to them. */
async function printFindings<Result extends { warnings: FieldError[] }>(
  { out }: Session,
  file: string,
  checking: Promise<Result>,
): Promise<Result> {
  const located = (finding: FieldError): string => describeFinding(file, finding);
  const result = await checking.catch((error: unknown) => {
    const errors = error instanceof ApiError ? error.problem.errors : undefined;
    if (error instanceof ApiError && errors?.some(({ line }) => line)) {
      error.message = `the workflow is not valid.\n${errors.map(located).join('\n')}`;
    }
    throw error;
  });
  for (const warning of result.warnings) out.warn(`warning: ${located(warning)}`);
  return result;
}
