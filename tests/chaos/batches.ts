// Batches under faults. Each has a repository of its own, whose reflog says what has landed.
import { makeRepo } from '../support/repo';

/** `third` and `fourth` pass alone, and fail together. */
const NEEDS = { first: [], second: ['first'], third: [], fourth: [] };
const CHECK = '! { [ -e third.item ] && [ -e fourth.item ]; } || exit 1';

export const BATCH_JOBS = {
  /** The base moves under the approval, so what lands has to be verified anew. */
  async landed({ user, handOver }, hesitate) {
    const batch = await handOver(['first', 'second', 'third', 'fourth'], ['first', 'second', 'third']);
    const approval = await approvalOf(user, batch);
    batch.ownCommits.push(batch.repo.commit({ 'news.txt': 'The base has moved' }));
    await hesitate();
    await approve(user, batch, approval, batch.expected);
  },

  async subset({ user, handOver }, hesitate) {
    const batch = await handOver(['first', 'second', 'third'], ['first', 'third']);
    const approval = await approvalOf(user, batch);
    await hesitate();
    await approve(user, batch, approval, batch.expected);
    await user.decide(await approvalOf(user, batch, approval), 'reject');
  },
};

/** `script` wraps a command as the load's others are. */
export function batchStarter(user, { witness, remote, script, settings }) {
  return async (keys, expected) => {
    const repo = makeRepo();
    repo.git('config', 'receive.denyCurrentBranch', 'updateInstead');
    const name = `Batch ${repo.path.split('-').at(-1)}`;
    const project = await user.create('/projects', { ...settings, name, repoUrl: remote.urlOf(repo) });
    const ownCommits = [repo.git('rev-parse', 'HEAD')];
    const body = {
      projectId: project.id,
      agent: 'command',
      land: 'merge',
      verify: { check: script('', `${CHECK}\n${witness.vouch}`) },
      items: keys.map((key) => ({ key, needs: NEEDS[key], prompt: script(`echo once >> ${key}.item`) })),
    };
    const { id } = await user.start('/batches', { status: 'succeeded' }, body);
    const batch = { id, repo, ownCommits, expected };
    user.batches.push(batch);
    return batch;
  };
}

function approvalOf(user, { id }, before?) {
  return user.watch(`/runs/${id}/tree`, (tree) => {
    if (tree.finishedAt) throw new Error(`${id} ended before its approval: ${tree.failure?.message}`);
    return tree.children.find(
      (run) => run.kind === 'human' && run.status === 'waiting' && run.id !== before?.id,
    );
  });
}

async function approve(user, batch, approval, items) {
  batch.headWhenApproved = batch.repo.git('rev-parse', 'main');
  await user.decide(approval, 'approve', { items, commit: approval.commit });
}

export async function* onlyApprovedAndVerifiedWorkLandsOnce({ api, user, witness }) {
  for (const { id, repo, ownCommits, expected, headWhenApproved } of user.batches) {
    const heads = repo.git('reflog', 'show', '--format=%H', 'main', '--').split('\n');
    const landed = heads.filter((commit) => !ownCommits.includes(commit));
    if (landed.length !== 1) yield `${id} moved the base ${landed.length} times`;
    if (!ownCommits.includes(headWhenApproved)) yield `${id} landed before it was approved`;
    for (const commit of landed) {
      const tree = repo.git('rev-parse', `${commit}^{tree}`);
      if (!witness.hasVerified(tree)) yield `${id} landed ${commit}, whose tree never passed`;
    }

    const wanted = expected.map((key) => `${key}.item`).join(' ');
    const written = repo.git('log', '--reverse', '--format=', '--name-only', 'main', '--', '*.item');
    if (written.split(/\s+/).join(' ') !== wanted) yield `${id} has commits for ${written}, not ${wanted}`;
    if (repo.git('rev-list', ownCommits.at(-1), '^main') !== '') yield `${id} dropped a commit of the base`;

    const { items } = await api.get(`/runs/${id}/batch`);
    for (const { key, state } of items) {
      if (state !== (expected.includes(key) ? 'landed' : 'left_out')) {
        yield `${id} says that ${key} is ${state}`;
      }
    }
  }
}
