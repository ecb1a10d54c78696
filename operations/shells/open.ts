import { refuseIfArchived } from '../../domain/common/archiving';
import { pick } from '../../domain/common/pick';
import { conflict } from '../../domain/common/refusal';
import type { Run } from '../../domain/run/run';
import {
  commitLeftBy,
  isStarted,
  asSourced,
  type Started,
  started,
  type StoredRun,
} from '../../domain/run/stored';
import {
  type ProjectShellInput,
  type ShellInput,
  shellOnProject,
  shellOnRun,
} from '../../domain/shell/shell';
import { hasBranches } from '../../domain/workflow/definition';
import type { Db } from '../../store/database';
import { readProject } from '../../store/projects';
import { loadRun, loadRuns, lockRun, readRun } from '../../store/runs';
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
    const root = asSourced(await loadRun(tx, run.rootRunId));
    return {
      kind: 'shell',
      projectId: project.id,
      attempt: 1,
      spec: shellOnRun(run.type === 'sandbox' ? run : root, project, input),
      input: { ...pick(run.input, 'inputs', 'feedback'), shell: { userId: person.userId, runId } },
      ...(root.repoConfig && { repoConfig: root.repoConfig }),
      originCommit: run.originCommit,
      baseCommit: await latestCommit(tx, run),
    };
  });
}

/** A workflow has a commit only once it has ended. Until then, its work is that of its latest step. */
async function latestCommit(tx: Db, run: StoredRun & Started): Promise<string> {
  if (run.type !== 'workflow' || run.commit) return commitLeftBy(run);
  const steps = await loadRuns(tx, { parentRunId: run.id });
  if (hasBranches(run.spec.node) && steps.length > 1) {
    throw conflict(
      `"${run.title}" has branches that are not joined. Open a shell on one of them: \`runtree tree\` lists them.`,
    );
  }
  const last = steps.at(-1);
  return last ? latestCommit(tx, started(last)) : run.baseCommit;
}
