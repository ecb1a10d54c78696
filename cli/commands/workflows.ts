import { parseIssue } from '../../domain/forge/issue';
import { MAX_WORKFLOW_BYTES } from '../../domain/sandbox/limits';
import type { Workflow } from '../../domain/workflow/saved';
import { includeOption } from '../checkout/upload';
import { inputOption } from '../flags';
import { readText } from '../input';
import { type Columns, cursorOption, limitOption, printPage } from '../listing';
import { findProject } from '../lookup';
import { priorityOption } from '../priority';
import { ago, shortId } from '../render';
import { printRepoWorkflows } from '../repo-workflows';
import { openSession, type Program } from '../session';
import { sourceFlags } from '../source';
import { announceAndFollow } from '../watch';
import { printFindings, startWorkflowRun } from '../workflow-start';

const COLUMNS: Columns<Workflow> = {
  WORKFLOW: shortId,
  NAME: ({ name }) => name,
  VERSION: ({ version }) => String(version),
  SAVED: ({ createdAt }) => ago(createdAt),
  INPUTS: ({ inputs }) => Object.keys(inputs).join(', '),
};

const RUN_HELP = `
A file is saved first, if it has changed. A name is that of a saved workflow, or else of one in the repository's
.runtree/workflows, or else the built-in change. The run starts from your checkout, as \`runtree run\` does, unless you name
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
    .addOption(priorityOption())
    .option('-d, --detach', 'start the run and return')
    .addHelpText('after', RUN_HELP)
    .action(async (fileOrName, flags) => {
      const session = openSession(program);
      const issue = flags.issue === undefined ? undefined : parseIssue(flags.issue);
      const run = await startWorkflowRun(session, fileOrName, flags, { title: flags.title, issue });
      await announceAndFollow(session, run, { detach: flags.detach, verbosity: 'normal' });
    });

  workflows
    .command('schema')
    .description('Print the JSON Schema of workflow files, for an editor')
    .action(async () => {
      const { workflowJsonSchema } = await import('../../domain/workflow/file.js');
      console.log(JSON.stringify(workflowJsonSchema(), null, 2));
    });
}
