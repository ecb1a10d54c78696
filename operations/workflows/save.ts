import { refuseFields, type FieldError } from '../../domain/common/refusal';
import type { Scope } from '../../domain/common/shapes';
import { warningsOf } from '../../domain/workflow/check';
import { checkAgents } from '../../domain/workflow/check-agents';
import type { Definition } from '../../domain/workflow/definition';
import { graphOf, type WorkflowGraph } from '../../domain/workflow/graph';
import { type Library, link } from '../../domain/workflow/link';
import { readWorkflow } from '../../domain/workflow/read';
import type { Validation, Workflow, WorkflowInput } from '../../domain/workflow/saved';
import { type Db, lockName } from '../../store/database';
import { loadProfiles } from '../../store/profiles';
import { readProject } from '../../store/projects';
import {
  insertVersion,
  readWorkflowVersion,
  selectLatestDefinitions,
  selectWorkflows,
} from '../../store/workflows';
import { onDatabase } from '../on-database';
import { blame } from '../tasks/save';
import type { Services } from '../services';

export async function validateWorkflow({ db }: Services, scope: Scope, source: string): Promise<Validation> {
  const { definition, warnings } = await check(db, scope, source);
  return { name: definition.name, inputs: definition.inputs, warnings };
}

export async function saveWorkflow(
  { db }: Services,
  scope: Scope,
  { source, projectId }: WorkflowInput,
): Promise<Workflow> {
  return db.$transaction(async (tx) => {
    // Two saves at once could take one version number, or together make a recursion.
    await lockName(tx, `workflows:${scope.workspaceId}`);
    if (projectId) await readProject(tx, scope, projectId).catch(blame('projectId'));
    return insertVersion(tx, scope, { source, projectId, ...(await check(tx, scope, source)) });
  });
}

export const getWorkflow = onDatabase(readWorkflowVersion);
export const listWorkflows = onDatabase(selectWorkflows);

export async function libraryOf(db: Db, scope: Scope): Promise<Library> {
  return new Map((await selectLatestDefinitions(db, scope)).map((saved) => [saved.name, saved]));
}

async function check(
  db: Db,
  scope: Scope,
  source: string,
): Promise<{ definition: Definition; warnings: FieldError[] }> {
  const { definition, errors, locate } = readWorkflow(source);
  if (!definition) throw refuseFields('invalid', errors);
  const findings = [
    ...link(definition, await libraryOf(db, scope)).findings,
    ...checkAgents(definition, await loadProfiles(db, scope)),
  ];
  if (findings.length > 0) throw refuseFields('invalid', findings.map(locate));
  return { definition, warnings: warningsOf(definition).map(locate) };
}

export function drawWorkflow(source: string): WorkflowGraph {
  const { definition, errors } = readWorkflow(source);
  if (!definition) throw refuseFields('invalid', errors);
  return graphOf(definition.nodes);
}
