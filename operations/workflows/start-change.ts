import { chooseAgent } from '../../domain/agent/choice';
import { invalid } from '../../domain/common/refusal';
import { isRecord } from '../../domain/common/json';
import type { RepoWorkflowRunInput } from '../../domain/environment/workflows';
import type { Project } from '../../domain/project/project';
import { TASK_DEFAULTS, titleOf } from '../../domain/task/task';
import { changeWorkflow } from '../../domain/workflow/built-in';
import type { Db } from '../../store/database';
import type { PlannedRun } from '../../store/runs';
import type { Requester } from '../runs/accept';
import { namedProfile } from '../tasks/save';
import { planRoot, refuseIfScript, rootSpec } from './start';

/** A run of the built-in workflow. It is refused for whatever a task with these settings would be. */
export async function planChange(
  tx: Db,
  requester: Requester,
  project: Project,
  input: RepoWorkflowRunInput,
): Promise<PlannedRun> {
  const { inputs, issue, overrides = {} } = input;
  // A trigger's prompt may hold a stranger's text.
  if ((requester.origin?.kind ?? 'manual') !== 'manual') await refuseIfScript(tx, requester, overrides);
  const profile = await namedProfile(tx, requester, overrides);
  const own = { ...TASK_DEFAULTS, ...overrides, agent: overrides.agent ?? (profile ? null : 'claude') };
  const isScript = chooseAgent(own, profile).agent === 'command';

  const prompt = typeof inputs.prompt === 'string' ? inputs.prompt.trim() : '';
  const hasEvent = isRecord(inputs.event) && Object.keys(inputs.event).length > 0;
  if (!prompt && (isScript || !(issue ?? hasEvent))) {
    throw invalid('inputs.prompt', isScript ? 'is required' : 'is required, unless an issue is linked');
  }

  const subject = prompt || (issue?.title ?? (issue?.number ? `Issue #${issue.number}` : issue?.url));
  const title = input.title ?? (subject && titleOf(subject));
  const workflow = changeWorkflow(isScript ? { profile: profile?.name } : undefined);
  return planRoot(tx, requester, project.id, rootSpec(project, workflow, { ...input, title }), input);
}
