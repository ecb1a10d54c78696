import { SONNET } from '../support/claude';
import { bash, say, scriptedModel } from '../support/model';
import { sh, workflowFile } from '../support/workflow';
import { BATCH_JOBS, batchStarter } from './batches';

/** Every command prints the numbers up to this, over two seconds. */
export const LINES = 500;
export const ANSWER = 'The file is written';

const COUNT = `for from in $(seq 1 25 ${LINES}); do seq $from $((from + 24)); sleep 0.1; done`;
const WRITE = 'Write the file';
const WRITE_AND_ASK = `${WRITE}, and ask`;
const LONGEST_HESITATION_MS = 8000;

const UP_TO_REVIEW = [
  'fan:succeeded',
  'left:succeeded',
  'right:succeeded',
  'test:succeeded',
  'sane:succeeded',
];

/** What people ask for. Each names how its runs should end: their status, what they changed and pushed, their nodes. */
const JOBS = {
  async plain({ user, task }) {
    await user.start(await task('echo a2 > a.txt'), { status: 'succeeded', files: 1 });
  },

  async pushing({ user, task }) {
    const path = await task('echo a2 > a.txt; echo b > b.txt', { gitWorkflow: 'branch' });
    await user.start(path, { status: 'succeeded', files: 2, pushed: true });
  },

  async failing({ user, task }) {
    const path = await task('echo a2 > a.txt; exit 3', { gitWorkflow: 'branch' });
    await user.start(path, { status: 'failed', code: 'command_failed', files: 1 });
  },

  /** The older run ends last, and must leave the task's mirror alone. */
  async overtaken({ user, task }, hesitate) {
    const path = await task('sleep infinity');
    const older = await user.start(path, { status: 'cancelled' });
    const newer = await user.start(path, { status: 'cancelled' });
    await hesitate();
    await user.cancel(newer);
    await user.watch(`/runs/${newer.id}`, (run) => run.finishedAt);
    await user.cancel(older);
  },

  async claude({ user, task }) {
    const path = await task('', { ...SONNET, prompt: WRITE, gitWorkflow: 'branch' });
    await user.start(path, { status: 'succeeded', files: 1, pushed: true });
  },

  async answered({ user, task }, hesitate) {
    const path = await task('', { ...SONNET, prompt: WRITE_AND_ASK, gitWorkflow: 'branch' });
    const run = await user.start(path, { status: 'succeeded', files: 1, pushed: true });
    const { id: questionId } = await user.watch(`/runs/${run.id}`, ({ question, finishedAt }) => {
      if (finishedAt) throw new Error(`${run.id} ended without asking`);
      return question;
    });
    await user.tell(run);
    await hesitate();
    await user.tell(run, { questionId });
  },

  /** The message finds the run starting, working, ending or finished. */
  async steered({ user, task }, hesitate) {
    const run = await user.start(await task('', { ...SONNET, prompt: WRITE }), {
      status: 'succeeded',
      files: 1,
      agent: 'claude',
    });
    await user.watch(`/runs/${run.id}`, ({ containerId, finishedAt }) => containerId ?? finishedAt);
    await hesitate();
    await user.tell(run);
  },

  async approved({ user, workflow }, hesitate) {
    const nodes = [...UP_TO_REVIEW, 'review:approve', 'ship:succeeded'];
    const run = await user.start(workflow, { status: 'succeeded', files: 2, pushed: true, nodes });
    await review(user, run, 'approve', hesitate);
  },

  async rejected({ user, workflow }, hesitate) {
    const nodes = [...UP_TO_REVIEW, 'review:reject', 'drop:cancelled'];
    await review(user, await user.start(workflow, { status: 'cancelled', nodes }), 'reject', hesitate);
  },

  async abandoned({ user, workflow }, hesitate) {
    const run = await user.start(workflow, { status: 'cancelled' });
    await hesitate();
    await user.cancel(run);
  },

  ...BATCH_JOBS,
};

export const KINDS_OF_JOB = Object.keys(JOBS).length;

async function review(user, run, choice, hesitate) {
  const asked = await user.watch(`/runs/${run.id}/tree`, (tree) => {
    if (tree.finishedAt) throw new Error(`${run.id} ended before its review`);
    return tree.children.find(({ kind, status }) => kind === 'human' && status === 'waiting');
  });
  await hesitate();
  await user.decide(asked, choice);
}

export function planLoad(dice, count, overMs) {
  return dice.deal(Object.keys(JOBS), count).map((kind, index) => ({
    kind,
    atMs: (dice.between(index, index + 1) / count) * overMs,
    hesitationMs: dice.between(0, LONGEST_HESITATION_MS),
  }));
}

/** Sets up the project, the workflow and the model. `carry` does jobs, and returns why any could not be done. */
export async function prepareLoad(api, user, { witness, remote }) {
  const script = (work) => [witness.script, '[ -e ~/installed ] || exit 9', COUNT, work].join('\n');
  const settings = { allowedHosts: [witness.host], setup: 'seq 1000000 > ~/installed' };
  const { id: projectId } = await api.project(remote.url, settings);
  const handOver = batchStarter(user, { witness, remote, script, settings });
  const nodes = `
    fan:
      kind: workflow
      parallel:
        left: ${sh(script('echo left >> left.txt'))}
        right: ${sh(script('echo right >> right.txt'))}
      next: test
    test: { kind: gate, run: ${JSON.stringify(script('[ "$(cat left.txt right.txt | xargs)" = "left right" ]'))}, next: sane }
    sane: { kind: gate, if: nodes.test.exitCode == 0, next: review }
    review: { kind: human, next: { approve: ship, reject: drop } }
    ship: { kind: end, gitWorkflow: branch }
    drop: { kind: end, status: cancelled }`;
  const saved = await api.post('/workflows', { projectId, source: workflowFile(nodes) });
  const model = await scriptedModel(api, ({ prompt }) => {
    if (!prompt.includes(WRITE)) return [say(ANSWER)];
    const ask = prompt.includes(WRITE_AND_ASK) ? `runtree ask 'Is that all?'` : '';
    return [bash(`${witness.script}\necho b > b.txt\n${ask}`), say(ANSWER)];
  });

  const workflow = `/workflows/${saved.id}/runs`;
  const task = async (work, settings = {}) => {
    const definition = { projectId, title: 'Count', agent: 'command', prompt: script(work), ...settings };
    return `/tasks/${(await user.post('/tasks', definition)).id}/runs`;
  };
  const carryOut = async ({ kind, atMs, hesitationMs }) => {
    try {
      await user.pause(atMs);
      await JOBS[kind]({ user, task, workflow, handOver }, () => user.pause(hesitationMs));
      return [];
    } catch (error) {
      return [`A job of the kind "${kind}" broke off: ${error.message}`];
    }
  };
  return {
    model,
    carry: async (jobs) => (await Promise.all(jobs.map(carryOut))).flat(),
    [Symbol.asyncDispose]: model[Symbol.asyncDispose],
  };
}
