import { refuseIfArchived } from '../../domain/common/archiving';
import { pick } from '../../domain/common/pick';
import { conflict } from '../../domain/common/refusal';
import type { Run } from '../../domain/run/run';
import { commitLeftBy, isStarted, ofType } from '../../domain/run/stored';
import {
  type ProjectShellInput,
  type ShellInput,
  shellOnProject,
  shellOnRun,
} from '../../domain/shell/shell';
import { readProject } from '../../store/projects';
import { loadRun, lockRun, readRun } from '../../store/runs';
import { acceptRun, type Requester } from '../runs/accept';
import { refuseIfPruned } from '../runs/retention';
import type { Services } from '../services';

type Person = Requester & { userId: string };

export function openProjectShell(
  services: Services,
  person: Person,
  projectId: string,
  input: ProjectShellInput,
): Promise<Run> {
  return acceptRun(services, person, ['shell', projectId, input], async (tx) => {
    const project = await readProject(tx, person, projectId);
    refuseIfArchived('project', project);
    const shell = { userId: person.userId, runId: null };
    return { kind: 'shell', projectId, attempt: 1, spec: shellOnProject(project, input), input: { shell } };
  });
}

/** At the commit that the run left, or else at the one that it began from. */
export function openRunShell(
  services: Services,
  person: Person,
  runId: string,
  input: ShellInput,
): Promise<Run> {
  return acceptRun(services, person, ['shell', runId, input], async (tx) => {
    const project = await readProject(tx, person, (await readRun(tx, person, runId)).projectId);
    refuseIfArchived('project', project);
    const run = await lockRun(tx, runId);
    if (!isStarted(run)) throw conflict('The run has no commit yet. Open a shell on its project instead.');
    refuseIfPruned(run);
    const root = ofType(await loadRun(tx, run.rootRunId), 'sandbox', 'workflow');
    return {
      kind: 'shell',
      projectId: project.id,
      attempt: 1,
      spec: shellOnRun(run.type === 'sandbox' ? run : root, project, input),
      input: { ...pick(run.input, 'inputs', 'feedback'), shell: { userId: person.userId, runId } },
      ...(root.repoConfig && { repoConfig: root.repoConfig }),
      originCommit: run.originCommit,
      baseCommit: commitLeftBy(run),
    };
  });
}
