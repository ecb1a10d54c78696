// Finds the workflow that a file or a name means, and starts it.
import { statSync } from 'node:fs';
import { ApiError } from '../client';
import type { FieldError } from '../domain/common/refusal';
import { describeFinding, InvalidFile } from '../domain/environment/config';
import type { Run } from '../domain/run/run';
import { MAX_WORKFLOW_BYTES } from '../domain/sandbox/limits';
import { CHANGE, CHANGE_INPUTS } from '../domain/workflow/built-in';
import type { InputDeclarations } from '../domain/workflow/file';
import { type Inputs, inputValues, type Typed } from '../domain/workflow/inputs';
import type { Workflow, WorkflowRunInput } from '../domain/workflow/saved';
import { askGit } from './checkout/git';
import type { TaskFlags } from './flags';
import { readText } from './input';
import { findSavedWorkflow, withTitle } from './lookup';
import { findRepoWorkflow } from './repo-workflows';
import type { Session } from './session';
import { chooseSource, type SourceFlags } from './source';

/** A task's prompt and git workflow go to the inputs that stand for them. */
type StartFlags = SourceFlags &
  Pick<TaskFlags, 'prompt' | 'gitWorkflow' | 'draft' | 'priority'> & { input?: Typed };

type Start = Pick<WorkflowRunInput, 'title' | 'issue' | 'attachmentIds' | 'overrides'>;

export async function startWorkflowRun(
  session: Session,
  fileOrName: string,
  flags: StartFlags,
  settings: Start,
): Promise<Run> {
  const { client } = session;
  const start = { ...settings, ref: flags.ref, priority: flags.priority };
  const saved = await findOrSave(session, fileOrName);
  if (!saved) {
    const { name, projectId, ...found } = await findInProject(session, fileOrName, flags);
    const issue = start.issue && (await withTitle(client, projectId, start.issue));
    return client.call('POST /projects/:id/workflows/:name/runs', projectId, name, {
      ...start,
      ...found,
      issue,
    });
  }

  const inputs = inputsFrom(saved, flags);
  const byDefault =
    saved.projectId && !flags.project && !flags.repo && askGit('.', ['rev-parse', '--git-dir']) === undefined;
  const source = byDefault ? {} : await chooseSource(session, flags, saved);
  return client.startWorkflow(saved.id, { ...source, ...start, inputs });
}

async function findInProject(
  session: Session,
  name: string,
  flags: StartFlags,
): Promise<{ name: string; projectId: string; snapshotId?: string; inputs: Inputs }> {
  const found = await findRepoWorkflow(session, name, flags);
  if (found) {
    const { workflow, ...source } = found;
    if (workflow.errors.length > 0) throw new InvalidFile(workflow.path, workflow.errors);
    for (const warning of workflow.warnings) {
      session.out.warn(`warning: ${describeFinding(workflow.path, warning)}`);
    }
    return { name: workflow.name, ...source, inputs: inputsFrom(workflow, flags) };
  }
  if (name !== CHANGE) {
    throw new Error(
      `${name} is neither a file nor a saved workflow, nor one in the repository's .runtree/workflows. \`runtree workflow list\` lists those.`,
    );
  }
  const inputs = inputsFrom({ name, inputs: CHANGE_INPUTS }, flags);
  return {
    name,
    inputs,
    ...(await chooseSource(session, flags, { publishes: inputs.gitWorkflow !== 'none' })),
  };
}

function inputsFrom(
  { name, inputs: declared }: { name: string; inputs: InputDeclarations },
  { input, prompt, gitWorkflow, draft }: StartFlags,
): Inputs {
  const typed = inputValues(declared, input);
  const given = { ...typed, ...(gitWorkflow && { gitWorkflow }), ...(draft !== undefined && { draft }) };
  if (!prompt) return given;

  const [only, another] = Object.keys(declared).filter(
    (key) => declared[key]?.type === 'string' && declared[key].default === undefined && !(key in typed),
  );
  const target = 'prompt' in declared ? 'prompt' : !another && only;
  if (!target) {
    throw new Error(`The workflow ${name} has no input for a prompt. Give its inputs with --input.`);
  }
  if (target in typed) throw new Error('Give the prompt one way only.');
  return { ...given, [target]: prompt };
}

/** Undefined for a name that no saved workflow has. */
async function findOrSave(session: Session, fileOrName: string): Promise<Workflow | undefined> {
  const { client } = session;
  if (!isFile(fileOrName) && /^\w[\w.-]*$/.test(fileOrName)) {
    const saved = await findSavedWorkflow(client, fileOrName);
    if (!saved) return undefined;
    // Only for its warnings. What was saved still runs, even if it would not be accepted today.
    await printFindings(session, fileOrName, client.validateWorkflow(saved.source)).catch(() => undefined);
    return saved;
  }

  const source = await readText(fileOrName, MAX_WORKFLOW_BYTES);
  const { name } = await printFindings(session, fileOrName, client.validateWorkflow(source));
  const latest = await findSavedWorkflow(client, name);
  return latest?.source === source ? latest : client.saveWorkflow({ source });
}

/** A folder may well have a workflow's name, such as `docs`. */
function isFile(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() === false;
}

/** Prints errors and warnings as compilers do, so that an editor can jump to them. */
export async function printFindings<Result extends { warnings: FieldError[] }>(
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
