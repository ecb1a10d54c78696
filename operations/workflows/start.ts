import type { Scope } from '../../domain/common/shapes';
import { conflict, invalid, notFound, refuseFields } from '../../domain/common/refusal';
import type { Project } from '../../domain/project/project';
import type { Run } from '../../domain/run/run';
import { SourceSpec, type WorkflowSpec } from '../../domain/run/spec';
import { identityOf, type NamedDefinition } from '../../domain/workflow/definition';
import { bindInputs } from '../../domain/workflow/inputs';
import { link } from '../../domain/workflow/link';
import type { AgentOverrides, WorkflowRunInput } from '../../domain/workflow/saved';
import type { Db } from '../../store/database';
import { readProject } from '../../store/projects';
import type { PlannedRun } from '../../store/runs';
import { readWorkflowVersion } from '../../store/workflows';
import { acceptRun, type Requester } from '../runs/accept';
import { refuseIfArchived } from '../../domain/common/archiving';
import { blame, checkReferences, namedProfile } from '../tasks/save';
import type { Services } from '../services';
import { libraryOf } from './save';

/** The run freezes the latest version of the workflow, and of each that it uses. */
export async function startWorkflow(
  services: Services,
  requester: Requester,
  workflowId: string,
  input: WorkflowRunInput,
): Promise<Run> {
  return acceptRun(services, requester, ['workflow', workflowId, input], async (tx) => {
    const workflow = await readWorkflowVersion(tx, requester, workflowId);
    const projectId = input.projectId ?? workflow.projectId;
    if (!projectId) throw invalid('projectId', 'is required, since the workflow has no default project');
    const project = await readProject(tx, requester, projectId).catch(blame('projectId'));

    const library = await libraryOf(tx, requester);
    const saved = library.get(workflow.name);
    if (!saved) throw notFound('workflow', workflowId);
    const { linked, findings } = link(saved, library);
    const [broken] = findings;
    if (broken) {
      throw conflict(`A workflow that this one uses has changed: ${broken.path.join('.')} ${broken.message}`);
    }

    await refuseIfScript(tx, requester, input.overrides);
    return planRoot(tx, requester, projectId, rootSpec(project, linked, input), input);
  });
}

export function rootSpec(
  project: Project,
  linked: NamedDefinition,
  input: Omit<WorkflowRunInput, 'inputs'>,
): WorkflowSpec {
  const usd = input.overrides?.budget?.usd;
  return {
    type: 'workflow',
    title: input.title ?? linked.name,
    ...SourceSpec.parse({ ...project, issue: null, ...input }),
    attachmentIds: input.attachmentIds,
    overrides: input.overrides,
    workflow: identityOf(linked),
    node: {
      kind: 'workflow',
      name: linked.name,
      routes: [],
      used: usd ? { ...linked, budget: { usd } } : linked,
    },
  };
}

export async function refuseIfScript(db: Db, scope: Scope, overrides: AgentOverrides = {}): Promise<void> {
  const profile = await namedProfile(db, scope, overrides);
  if ((overrides.agent ?? profile?.agent) !== 'command') return;
  const field = overrides.agent ? 'overrides.agent' : 'overrides.profileId';
  throw invalid(field, 'cannot give the agent command, which would run every prompt as a script');
}

export async function planRoot(
  tx: Db,
  scope: Scope,
  projectId: string,
  spec: WorkflowSpec,
  { inputs: given, priority = spec.node.used?.priority }: Pick<WorkflowRunInput, 'inputs' | 'priority'>,
): Promise<PlannedRun> {
  refuseIfArchived('project', await readProject(tx, scope, projectId));
  await checkReferences(tx, scope, projectId, { ...spec, attachmentIds: spec.attachmentIds ?? [] });
  const { inputs, errors } = bindInputs(spec.node.used?.inputs ?? {}, given);
  if (errors.length > 0) throw refuseFields('invalid', errors);
  return { kind: 'workflow', projectId, attempt: 1, spec, priority, input: { inputs } };
}
