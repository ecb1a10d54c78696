// The one check between a commit and the remote. It reads the policy and the project's commands as they are at that moment.
import { type ConfigFile, configIn, InvalidFile } from '../../domain/environment/config';
import { describePolicy, hasPolicy, policyOf } from '../../domain/policy/policy';
import { type Proof, type Standard, whyUnproven } from '../../domain/policy/proof';
import type { Project } from '../../domain/project/project';
import { decisionOf } from '../../domain/receipt/evidence';
import { RunFault } from '../../domain/run/failure';
import type { SourcedRun, StoredRun } from '../../domain/run/stored';
import { isApproval } from '../../domain/workflow/trail';
import type { Remote } from '../../integrations/git/remote';
import type { Db } from '../../store/database';
import { readProject } from '../../store/projects';
import { recordPolicy } from '../../store/publications';
import { loadJudges } from '../../store/receipts';
import { loadRoot, loadRun, loadRuns } from '../../store/runs';
import { selectStarters } from '../../store/starters';
import { baseHead, readCommit } from '../environment/commits';
import { ANY_REGISTRY, findConfigFile, workOutEnvironment } from '../environment/work-out';
import type { Services } from '../services';
import { mirrorWith } from '../work/mirror';

interface Departure {
  run: StoredRun;
  root: SourcedRun;
  remote: Remote;
  signal: AbortSignal;
}

const ADVICE_FOR_ROUND = {
  proof: 'The work is kept. Cancel the batch and replay it, which verifies its items afresh.',
  approval: 'The work is kept. Have somebody else approve its items.',
};

/** Throws unless the commit meets the policy, which is then noted for its receipt. */
export async function enforcePolicy({ db }: Services, departure: Departure, commit: string): Promise<void> {
  const { run, root } = departure;
  const project = await readProject(db, root, root.projectId);
  if (!hasPolicy(project)) return;
  const holdBack = (lacks: keyof typeof ADVICE_FOR_ROUND, reason: string): RunFault =>
    new RunFault(
      'policy_unmet',
      `The commit ${commit.slice(0, 8)} was held back, since ${reason}. The project's review policy asks for ${describePolicy(project)}`,
      run.type === 'landing' ? ADVICE_FOR_ROUND[lacks] : undefined,
    );

  const judges = await judgesOf(db, run, commit);
  const unproven =
    project.requireProof && whyUnproven(await proofsAmong(db, judges), await standardOf(project, departure));
  if (unproven) throw holdBack('proof', unproven);
  const unapproved = project.requireOtherApprover && (await whyUnapproved(db, run, judges, commit));
  if (unapproved) throw holdBack('approval', unapproved);
  await recordPolicy(db, run.id, policyOf(project));
}

/** A reused run counts as its original. A landing has checked that its own are about its tree and its items' patches. */
async function judgesOf(db: Db, run: StoredRun, commit: string): Promise<StoredRun[]> {
  if (run.type !== 'landing') return (await loadJudges(db, run.rootRunId, commit)).map((judge) => judge.run);
  const named = await loadRuns(db, { id: { in: [run.spec.verificationId, ...run.spec.approvalIds] } });
  return Promise.all(
    named.map(async (each) => (each.reusedFromRunId ? loadRun(db, each.reusedFromRunId) : each)),
  );
}

async function proofsAmong(db: Db, judges: StoredRun[]): Promise<Proof[]> {
  const proofs = [];
  for (const run of judges) {
    if (run.type !== 'proof') continue;
    proofs.push({ ...run, config: configIn((await loadRoot(db, run)).repoConfig?.file) });
  }
  return proofs;
}

async function standardOf(project: Project, { root, remote, signal }: Departure): Promise<Standard> {
  const head = await baseHead(remote, root.spec.baseBranch, signal);
  if (!head) return { project, config: {}, verify: project.verify ?? {} };
  const commit = await readCommit(await mirrorWith(project.id, remote, head, signal), head, signal);
  const file = await findConfigFile(commit).catch((error: unknown): ConfigFile => {
    throw error instanceof InvalidFile ? new RunFault('config_invalid', error.message) : error;
  });
  const sources = { project, stored: project, file, commit, npmRegistry: ANY_REGISTRY };
  const { environment } = await workOutEnvironment(sources);
  return { project, config: configIn(file), verify: environment.verify.value };
}

/** Each approval of a round is for some of its items, so all must count. Any other work needs one. */
async function whyUnapproved(
  db: Db,
  run: StoredRun,
  judges: StoredRun[],
  commit: string,
): Promise<string | undefined> {
  const approvals = judges.filter((judge) => decisionOf(judge, commit)?.approves && isPlainYes(judge));
  if (approvals.length === 0) return 'nobody has approved it';
  const own = [];
  for (const { rootRunId, decidedBy, finishedAt } of approvals) {
    // What somebody asks of a batch later does not undo what they have approved.
    const starter = (await selectStarters(db, rootRunId)).find(({ name }) => name === decidedBy);
    if (starter && starter.since <= new Date(finishedAt ?? Date.now())) own.push(starter.name);
  }
  const counts = run.type === 'landing' ? own.length === 0 : own.length < approvals.length;
  return counts ? undefined : `it was approved by ${own[0] ?? ''}, who has started or steered the work`;
}

/** A choice that a workflow has named itself may mean no. */
function isPlainYes({ spec, outcome }: StoredRun): boolean {
  return spec.type === 'human' && (spec.candidates !== undefined || isApproval(outcome ?? ''));
}
