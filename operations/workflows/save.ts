import { refuseFields, type FieldError } from '../../domain/common/refusal';
import type { Actor, Scope } from '../../domain/common/shapes';
import { mayAct } from '../../domain/people/people';
import { warningsOf } from '../../domain/workflow/check';
import { checkAgents } from '../../domain/workflow/check-agents';
import { checkApprovers } from '../../domain/workflow/check-approvers';
import type { Definition } from '../../domain/workflow/definition';
import { graphOf, type WorkflowGraph } from '../../domain/workflow/graph';
import { type Library, link } from '../../domain/workflow/link';
import { readWorkflow } from '../../domain/workflow/read';
import type { Validation, Workflow, WorkflowInput } from '../../domain/workflow/saved';
import { type Db, lockName } from '../../store/database';
import { selectMembers } from '../../store/members';
import { loadProfiles } from '../../store/profiles';
import { readProject } from '../../store/projects';
import {
  insertVersion,
  readWorkflowVersion,
  selectLatestDefinitions,
  selectWorkflows,
} from '../../store/workflows';
import { onDatabase } from '../on-database';
import { noteWorkflowChange } from '../policy/starters';
import { blame } from '../tasks/save';
import type { Services } from '../services';

export async function validateWorkflow({ db }: Services, actor: Actor, source: string): Promise<Validation> {
  const { definition, warnings, aboutMembers } = await check(db, actor, source);
  // A viewer may not list the members.
  const shown = mayAct(actor.role, 'member') ? [...warnings, ...aboutMembers] : warnings;
  return { name: definition.name, inputs: definition.inputs, warnings: shown };
}

export async function saveWorkflow(
  { db }: Services,
  actor: Actor,
  { source, projectId }: WorkflowInput,
): Promise<Workflow> {
  return db.$transaction(async (tx) => {
    // Two saves at once could take one version number, or together make a recursion.
    await lockName(tx, `workflows:${actor.workspaceId}`);
    if (projectId) await readProject(tx, actor, projectId).catch(blame('projectId'));
    const { aboutMembers, ...checked } = await check(tx, actor, source);
    const saved = await insertVersion(tx, actor, { source, projectId, ...checked });
    if (saved.version > 1) await noteWorkflowChange(tx, actor, saved.name, await libraryOf(tx, actor));
    return { ...saved, warnings: [...saved.warnings, ...aboutMembers] };
  });
}

export const getWorkflow = onDatabase(readWorkflowVersion);
export const listWorkflows = onDatabase(selectWorkflows);

export async function libraryOf(db: Db, scope: Scope): Promise<Library> {
  return new Map((await selectLatestDefinitions(db, scope)).map((saved) => [saved.name, saved]));
}

interface Checked {
  definition: Definition;
  warnings: FieldError[];
  /** Warnings that hold only for now, and so are not stored. */
  aboutMembers: FieldError[];
}

async function check(db: Db, scope: Scope, source: string): Promise<Checked> {
  const library = await libraryOf(db, scope);
  const profiles = await loadProfiles(db, scope);
  const { definition, errors, locate } = readWorkflow(source, (draft) => [
    ...link(draft, library).findings,
    ...checkAgents(draft, profiles),
  ]);
  if (!definition) throw refuseFields('invalid', errors);
  return {
    definition,
    warnings: warningsOf(definition).map(locate),
    aboutMembers: checkApprovers(definition, await selectMembers(db, scope)).map(locate),
  };
}

export function drawWorkflow(source: string): WorkflowGraph {
  const { definition, errors } = readWorkflow(source);
  if (!definition) throw refuseFields('invalid', errors);
  return graphOf(definition.nodes);
}
