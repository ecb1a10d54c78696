import { SONNET } from '../support/claude';
import { bash, say, scriptedModel } from '../support/model';
import { sh, workflowFile } from '../support/workflow';
import { BATCH_JOBS, batchStarter } from './batches';
import { isInterrupted } from './interruptions';

/** Every command prints the numbers up to this, over two seconds. */
export const LINES = 500;
export const ANSWER = 'The file is written';

const COUNT = `for ((line = 1; line <= ${LINES}; line++)); do echo $line; ((line % 50)) || sleep 0.2; done`;
const RETRY = 'retry: { attempts: 5, backoff: 2s }';
const WRITE = 'Write the file';
const WRITE_AND_ASK = `${WRITE}, and ask`;
const LATEST_REQUEST_MS = 3000;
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
    const path = await task('echo a2 > a.txt', { ending: 'exit 3', gitWorkflow: 'branch' });
    await user.start(path, { status: 'failed', code: 'command_failed', files: 1 });
  },

  /** The older run ends last, and must leave the task's mirror alone. */
  async overtaken({ user, task }, hesitate) {
    const path = await task('echo a2 > a.txt', { ending: 'sleep infinity' });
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

  async proven({ user, proof }) {
    const nodes = ['change:succeeded', 'proof:succeeded', 'ship:succeeded'];
    await user.start(proof, { status: 'succeeded', files: 2, pushed: true, nodes });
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

/** Each job is asked for shortly before one of the first `waves`, or during it. */
export function planLoad(dice, count, waves) {
  return dice.deal(Object.keys(JOBS), count).map((kind, index) => ({
    kind,
    wave: Math.floor((dice.between(index, index + 1) / count) * waves),
    atMs: dice.between(0, LATEST_REQUEST_MS),
    hesitationMs: dice.between(0, LONGEST_HESITATION_MS),
  }));
}

/** Sets up the project, the workflow and the model. `carry` does jobs, and returns why any could not be done. */
export async function prepareLoad(api, user, { witness, remote }) {
  // The work comes before the lines, so a run that has printed one has work to keep.
  const script = (work, ending = 'true') =>
    [witness.script, '[ -e ~/installed ] || exit 9', work, COUNT, ending].join('\n');
  const check = (command) => JSON.stringify(script('', command));
  const settings = { allowedHosts: [witness.host], setup: 'seq 100000 > ~/installed' };
  const { id: projectId } = await api.project(remote.url, settings);
  const handOver = batchStarter(user, { witness, remote, script, settings });
  const save = async (nodes) =>
    `/workflows/${(await api.post('/workflows', { projectId, source: workflowFile(nodes) })).id}/runs`;
  const workflow = await save(`
    fan:
      kind: workflow
      parallel:
        left: ${sh(script('echo left >> left.txt'), RETRY)}
        right: ${sh(script('echo right >> right.txt'), RETRY)}
      next: test
    test: { kind: gate, run: ${check('[ "$(cat left.txt right.txt | xargs)" = "left right" ]')}, ${RETRY}, next: sane }
    sane: { kind: gate, if: nodes.test.exitCode == 0, next: review }
    review: { kind: human, next: { approve: ship, reject: drop } }
    ship: { kind: end, gitWorkflow: branch }
    drop: { kind: end, status: cancelled }`);
  const proof = await save(`
    change: ${sh(script('echo a2 > a.txt; mkdir tests; echo "grep -q a2 a.txt" > tests/a.test.sh'), `${RETRY}, next: proof`)}
    proof:
      kind: gate
      prove: ${check('[ ! -e tests/a.test.sh ] || sh tests/a.test.sh')}
      require: [noticed, oldTestsPass]
      ${RETRY}
      next: ship
    ship: { kind: end, gitWorkflow: branch }`);
  const model = await scriptedModel(api, ({ prompt }) => {
    if (!prompt.includes(WRITE)) return [say(ANSWER)];
    const ask = prompt.includes(WRITE_AND_ASK) ? `runtree ask 'Is that all?'` : '';
    return [bash(`${witness.script}\necho b > b.txt\n${ask}`), say(ANSWER)];
  });

  const carryOut = async ({ kind, atMs, hesitationMs }) => {
    let taskId;
    const task = async (work, { ending, ...settings } = {}) => {
      const prompt = script(work, ending);
      taskId = (
        await user.post('/tasks', { projectId, title: 'Count', agent: 'command', prompt, ...settings })
      ).id;
      return `/tasks/${taskId}/runs`;
    };
    try {
      await user.pause(atMs);
      await JOBS[kind]({ user, task, workflow, proof, handOver }, () => user.pause(hesitationMs));
      return [];
    } catch (error) {
      // Nobody can answer an agent that was interrupted. The checker asks whether a fault explains that.
      const runs = taskId ? await user.get(`/runs?taskId=${taskId}`).catch(() => undefined) : undefined;
      if (runs?.items.some(isInterrupted)) return [];
      return [`A job of the kind "${kind}" broke off: ${error.message}`];
    }
  };
  return {
    model,
    carry: async (jobs) => (await Promise.all(jobs.map(carryOut))).flat(),
    [Symbol.asyncDispose]: model[Symbol.asyncDispose],
  };
}
