// The runs behind `runtree init`: one that tries the settings, and one that proposes their file. Neither has a model.
import { conflict, refuseFields } from '../../domain/common/refusal';
import type { Scope } from '../../domain/common/shapes';
import { shellWord } from '../../domain/common/text';
import { CONFIG_PATH, CONFIG_PATHS, readConfig } from '../../domain/environment/config';
import {
  type Trial,
  TRIAL_TITLE,
  type TrialInput,
  trialInputs,
  trialOf,
  trialScript,
} from '../../domain/environment/trial';
import { locateForge } from '../../domain/forge/location';
import { freezeSpec } from '../../domain/run/derive-spec';
import type { Run } from '../../domain/run/run';
import type { SandboxSpec } from '../../domain/run/spec';
import { TASK_DEFAULTS, type TaskDefinition } from '../../domain/task/task';
import type { Db } from '../../store/database';
import { selectObstacles } from '../../store/events';
import { readProject } from '../../store/projects';
import { type PlannedRun, readRun } from '../../store/runs';
import { insertTask } from '../../store/tasks';
import { acceptRun, nextAttempt, type Requester } from '../runs/accept';
import type { Services } from '../services';
import { getEnvironment } from './of-project';
import { refuseWithoutConsent } from './require-consent';

export async function startTrial(
  services: Services,
  requester: Requester,
  projectId: string,
  input: TrialInput,
): Promise<Run> {
  const { file, setup, verify, needsConsent } = await getEnvironment(services, requester, projectId, input);
  refuseWithoutConsent(projectId, needsConsent);
  const task = {
    title: TRIAL_TITLE,
    prompt: trialScript(verify.value),
    ref: input.ref ?? null,
    snapshotId: input.snapshotId ?? null,
  };
  return acceptRun(services, requester, ['trial', projectId, input], async (tx) => ({
    ...(await planScript(tx, requester, projectId, task, { readOnly: true })),
    input: { inputs: trialInputs(setup.value, verify.value) },
    repoConfig: { file },
  }));
}

export async function getTrial({ db }: Services, scope: Scope, runId: string): Promise<Trial> {
  const run = await readRun(db, scope, runId);
  const trial = trialOf(run, await selectObstacles(db, runId));
  if (!trial) throw conflict("This run is no trial of a project's settings.");
  return trial;
}

/** Publishes the file as a pull request, or as a branch where the project has no forge. */
export async function proposeConfigFile(
  services: Services,
  requester: Requester,
  projectId: string,
  config: string,
): Promise<Run> {
  const { errors } = readConfig(config);
  if (errors.length > 0) throw refuseFields('invalid', errors);
  return acceptRun(services, requester, ['config', projectId, config], async (tx) => {
    const task = {
      title: `Set up Runtree in ${CONFIG_PATH}`,
      prompt: `mkdir -p .runtree\nrm -f ${CONFIG_PATHS.join(' ')}\nprintf %s ${shellWord(config)} > ${CONFIG_PATH}\n`,
      gitWorkflow: locateForge(await readProject(tx, requester, projectId)) ? 'pull_request' : 'branch',
    } as const;
    // Writing a file needs none of the settings, which may be the very thing that is broken.
    const bare = { image: 'node', setup: '', services: {} };
    return { ...(await planScript(tx, requester, projectId, task, bare)), repoConfig: { file: null } };
  });
}

async function planScript(
  tx: Db,
  requester: Requester,
  projectId: string,
  settings: Partial<TaskDefinition> & Pick<TaskDefinition, 'title' | 'prompt'>,
  changes: Partial<SandboxSpec>,
): Promise<PlannedRun> {
  const task = await insertTask(tx, requester, projectId, {
    ...TASK_DEFAULTS,
    agent: 'command',
    ...settings,
  });
  return nextAttempt(tx, requester, task, (project) => ({ ...freezeSpec(project, task, null), ...changes }));
}
