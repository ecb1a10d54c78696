// The steps of a proof that need git. They hold no lock while it works.
import { storable } from '../../domain/common/text';
import { configIn } from '../../domain/environment/config';
import { placeOf } from '../../domain/proof/hunks';
import { MAX_LISTED } from '../../domain/proof/output';
import { type ProofPlan, TEST } from '../../domain/proof/plan';
import { COMPARISONS, type Row } from '../../domain/proof/rows';
import { isMixed, pathsWith } from '../../domain/proof/split';
import type { SourcedRun, StoredRun } from '../../domain/run/stored';
import type { Verify } from '../../domain/sandbox/environment';
import { git } from '../../integrations/git/command';
import { readProject } from '../../store/projects';
import { trustedConfig, trustedVerify } from '../environment/of-run';
import { workspaceRedactor } from '../secrets/secrets';
import type { Services } from '../services';
import { storeCommit } from '../work/commits';
import { commitAs } from '../work/merge';
import { rootOf } from '../work/repository';
import { openSource, type Source } from '../work/source';
import { type Change, readChange } from './change';
import { listed, listedFacts } from './test-facts';
import { type CodeHunk, listHunks, treeWith, treeWithout } from './trees';

type Proof = StoredRun<'proof'>;

export type ReadyRow = Row & { tree: string; commit: string };

export async function planProof(services: Services, proof: Proof, signal: AbortSignal): Promise<ProofPlan> {
  const { spec, commit } = proof;
  const root = await rootOf(services.db, proof);
  await using source = await openSource(services, proof, signal, [spec.since, commit]);
  const testPatterns = configIn(await trustedConfig(services, root, source)).tests ?? [];
  const commands = await commandsOf(services, root, proof, source);
  const change = await changeOf(source, root, proof, { commands, testPatterns });

  const trees = {
    new: await git(['rev-parse', `${commit}^{tree}`], { repo: source.repo, signal }),
    oldCode: await treeWith(source, change, COMPARISONS.oldCode.differs),
    oldTests: await treeWith(source, change, COMPARISONS.oldTests.differs),
    old: await treeWith(source, change, COMPARISONS.old.differs),
  };
  const hunks =
    spec.hunksSeconds !== null && TEST in commands ? await listHunks(source, commit, trees.oldCode) : [];
  const mixed = change.files.filter(isMixed);
  const redact = await workspaceRedactor(services, proof);
  return {
    ...listedFacts(change, redact),
    commands,
    testPatterns,
    trees,
    dependenciesChanged: pathsWith(change.files, 'dependencies').length > 0,
    onlyAddsTests: change.files.every(
      ({ changed, old }) => !changed.includes('harness') && !(old && changed.includes('tests')),
    ),
    mixed: listed(
      mixed.map(({ path }) => path),
      redact,
    ),
    mayHideOldTests: mixed.some(({ keepsOldTests }) => !keepsOldTests),
    hunks: hunks.slice(0, MAX_LISTED).map(({ file, edit }) => placeOf(storable(redact(file.path)), edit)),
    hunksTotal: hunks.length,
  };
}

async function commandsOf(
  services: Services,
  root: SourcedRun,
  { spec }: Proof,
  source: Source,
): Promise<Verify> {
  if (spec.command !== null) return { [TEST]: spec.command };
  // A batch has frozen its commands, perhaps before there was a policy, and no others than the project's could land it.
  const isOverruled =
    root.type === 'batch' && (await readProject(services.db, root, root.projectId)).requireProof;
  return spec.verify && !isOverruled ? spec.verify : trustedVerify(services, root, source);
}

/** Stores a commit for each row, only now, since retention removes those that runs have been on. */
export async function prepareRows(
  services: Services,
  proof: Proof,
  plan: ProofPlan,
  rows: Row[],
  signal: AbortSignal,
): Promise<ReadyRow[]> {
  const { spec, commit } = proof;
  const root = await rootOf(services.db, proof);
  await using source = await openSource(services, proof, signal, [spec.since, commit]);
  const change = await changeOf(source, root, proof, plan);
  let hunks: CodeHunk[] | undefined;

  const treeOf = async ({ differs }: Row): Promise<string> => {
    if (!differs) return plan.trees.new;
    if (!('hunk' in differs)) return treeWith(source, change, differs);
    hunks ??= await listHunks(source, commit, await treeWith(source, change, COMPARISONS.oldCode.differs));
    const hunk = hunks[differs.hunk];
    if (!hunk) throw new Error(`The change has no hunk ${differs.hunk}`);
    return treeWithout(source, commit, hunk);
  };

  const ready = [];
  for (const row of rows) {
    const tree = await treeOf(row);
    const contents = { tree, parents: [commit], message: 'A row of a proof', date: root.createdAt };
    const own = row.differs && (await commitAs(source, contents));
    if (own) await storeCommit(services, root, source, own);
    ready.push({ ...row, tree, commit: own ?? commit });
  }
  return ready;
}

function changeOf(
  source: Source,
  root: SourcedRun,
  { spec, commit }: Proof,
  { commands, testPatterns }: Pick<ProofPlan, 'commands' | 'testPatterns'>,
): Promise<Change> {
  const range = { from: spec.since, to: commit };
  return readChange(source, { root, range, command: commands[TEST] ?? '', testPatterns });
}
