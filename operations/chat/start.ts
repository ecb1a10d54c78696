// The commands that start a run.
import { readLeadingPair, readPairs } from '../../domain/channel/commands';
import { plain } from '../../domain/channel/message';
import { Refusal, validate } from '../../domain/common/refusal';
import type { Run } from '../../domain/run/run';
import { freezeSpec } from '../../domain/run/derive-spec';
import { TASK_DEFAULTS, TaskDefinition, titleOf } from '../../domain/task/task';
import type { InputDeclarations } from '../../domain/workflow/file';
import { inputValues, type Typed } from '../../domain/workflow/inputs';
import { WorkflowRunInput } from '../../domain/workflow/saved';
import { insertTask } from '../../store/tasks';
import { acceptRun, nextAttempt, type Requester } from '../runs/accept';
import { restartRun } from '../successors/restart';
import type { Services } from '../services';
import { startRun } from '../runs/start';
import { startWorkflow } from '../workflows/start';
import { findProfile, findProject, findRun, findWorkflowOrTask } from './lookup';

export async function runSaved(
  services: Services,
  requester: Requester,
  what: string,
  text: string,
): Promise<Run> {
  const { db } = services;
  const found = await findWorkflowOrTask(db, requester, what);
  if ('prompt' in found) {
    if (text) throw new Refusal('invalid', 'A task takes no inputs. Put a title of several words in quotes.');
    return startRun(services, requester, found.id);
  }

  const { before, pairs } = readPairs(text, [...Object.keys(found.inputs), 'project']);
  const project = 'project' in found.inputs ? undefined : pairs.find(([name]) => name === 'project');
  if (!project && !found.projectId) {
    throw new Refusal('invalid', `${found.name} has no default project. Add project=<name>.`);
  }
  const typed = [...unnamedInput(found.inputs, before), ...pairs.filter((pair) => pair !== project)];
  const input = validate(WorkflowRunInput, {
    inputs: inputValues(found.inputs, typed),
    projectId: project && (await findProject(db, requester, project[1])).id,
  });
  return startWorkflow(services, requester, found.id, input);
}

/** Text without a name is for the one input that a workflow needs. */
function unnamedInput(declared: InputDeclarations, text: string): Typed {
  if (!text) return [];
  const names = Object.keys(declared);
  const [, misspelt] = /^([\w-]+)=/.exec(text) ?? [];
  // Passed on as an unknown input, whose refusal suggests the right name.
  if (misspelt) return [[misspelt, '']];

  const needed = names.length === 1 ? names : names.filter((name) => declared[name]?.default === undefined);
  if (needed.length === 1) return needed.map((name) => [name, text]);
  const hint =
    names.length > 0 ? `Write name=value for its inputs: ${names.join(', ')}.` : 'It takes no inputs.';
  throw new Refusal('invalid', `This workflow has no place for "${text}". ${hint}`);
}

/** The task is made in the transaction that starts it, so that a repeated request makes no second one. */
export async function runNewTask(
  services: Services,
  requester: Requester,
  projectName: string,
  text: string,
): Promise<Run> {
  const [profileName, prompt] = readLeadingPair(text, 'profile');
  return acceptRun(services, requester, ['task', projectName, text], async (tx) => {
    const { id } = await findProject(tx, requester, projectName);
    const profile = profileName === undefined ? null : await findProfile(tx, requester, profileName);
    const definition = validate(TaskDefinition, {
      ...TASK_DEFAULTS,
      ...(profile ? { profileId: profile.id } : { agent: 'claude' }),
      title: titleOf(plain(prompt)),
      prompt,
    });
    const task = await insertTask(tx, requester, id, definition);
    return nextAttempt(tx, requester, task, (project) => freezeSpec(project, task, profile));
  });
}

export async function restart(services: Services, requester: Requester, typed: string): Promise<Run> {
  return restartRun(services, requester, (await findRun(services.db, requester, typed)).id);
}
