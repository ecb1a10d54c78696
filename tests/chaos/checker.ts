// One function for each guarantee. It reads a finished round, and yields what breaks the guarantee.
import { isDeepStrictEqual } from 'node:util';
import { until } from '../support/until';
import { onlyApprovedAndVerifiedWorkLandsOnce } from './batches';
import { interruptedRunsKeepLogAndWork, isInterrupted } from './interruptions';
import { ANSWER, LINES } from './load';

const allRuns = (api) => api.all('/runs?limit=200');
const show = JSON.stringify;

/** It goes on with whatever its agent had got to. */
const followsInterrupted = ({ followUpOfRunId }, runs) =>
  runs.some((run) => run.id === followUpOfRunId && isInterrupted(run));

export async function* everyRunEndsAsExpected({ api, user, interruptions }) {
  const runs = await allRuns(api);
  const excused = interruptions.explained(runs);
  for (const { id, rootRunId, kind, nodeId, status, outcome, exitCode, finishedAt, failure } of runs) {
    const isRedTogether =
      ((kind === 'gate' && exitCode === 1) || nodeId === 'fourth') &&
      failure?.code === 'command_failed' &&
      user.batches.some((batch) => batch.id === rootRunId);
    const isRedWithoutChange = outcome === 'expected' && exitCode === 1;
    if (!finishedAt) yield `${id} is still ${status}`;
    else if (nodeId && failure && !isRedTogether && !isRedWithoutChange && !excused.has(id)) {
      yield `${id}, the node ${nodeId}, failed with ${show(failure)}`;
    }
  }
  for (const { id, parentRunId } of runs) {
    if (!parentRunId && !user.accepted.has(id)) yield `${id} was never asked for`;
  }

  for (const [id, { nodes, ...ending }] of user.accepted) {
    const run = runs.find((each) => each.id === id);
    if (excused.has(id)) continue;
    // A retry has to take the place of each try that is left out here.
    const below = runs.filter(
      (each) => each.parentRunId && each.rootRunId === id && !each.input.row && !excused.has(each.id),
    );
    const expected = {
      ...(run?.spec.type !== 'batch' && { pushed: false }),
      ...ending,
      ...(nodes && { nodes: nodes.toSorted() }),
      ...(run && followsInterrupted(run, runs) && { files: run.changes?.files }),
    };
    const actual = {
      status: run?.status,
      agent: run?.spec.agent,
      code: run?.failure?.code,
      files: run?.changes?.files,
      pushed: Boolean(run?.branch),
      nodes: below
        .map((node) => `${node.nodeId}:${node.kind === 'human' ? node.outcome : node.status}`)
        .sort(),
    };
    if (differences(expected, actual).length > 0) {
      yield `${id} should have ended as ${show(expected)}, not ${show({ ...actual, why: run?.failure?.message })}`;
    }
  }
}

/** A model is called again when the gateway dies in mid-call, and each call is told of. */
const MAY_RECUR = ['usage', 'retry', 'debug'];

export async function* everyEventIsStoredOnceInOrder({ api, user }) {
  const runs = await allRuns(api);
  for (const run of runs) {
    const events = await api.handle(run).events();
    const texts = (type) => events.filter((event) => event.type === type).map(({ text }) => text);

    const gap = events.findIndex(({ seq }, index) => seq !== index + 1);
    if (gap >= 0) yield `${run.id} lacks the event ${gap + 1}`;

    // An agent that is spoken to begins and answers again, and only the time tells those events apart.
    const wasTold = user.messages.some(({ runId }) => runId === run.id);
    // So does a batch whose base has moved, and a proof that repeats a failure.
    const mayRepeatItself = wasTold || ['batch', 'proof'].includes(run.spec.type);
    const said = events
      .filter(({ type }) => !MAY_RECUR.includes(type))
      .map(({ type, text, at, data }) =>
        mayRepeatItself ? show([type, text, at, data]) : `${type} ${text}`,
      );
    const repeat = said.find((each, index) => said.indexOf(each) < index);
    if (repeat) yield `${run.id} has "${repeat}" twice`;

    const last = events.findLast(({ type }) => type === 'status')?.data.status;
    if (run.finishedAt && last !== run.status) yield `${run.id} has ${run.status}, but its log says ${last}`;

    const wasCutShort = run.status === 'cancelled' || !run.finishedAt || isInterrupted(run);
    if (run.spec.agent === 'command' && !run.reusedFromRunId) {
      const lines = texts('output');
      const stray = lines.findIndex((line, index) => line !== String(index + 1));
      if (stray >= 0) yield `${run.id} has "${lines[stray]}" as line ${stray + 1}`;
      else if (!wasCutShort && lines.length !== LINES) {
        yield `${run.id} has ${lines.length} of ${LINES} lines`;
      }
    } else if (run.spec.agent === 'claude' && !wasCutShort && !followsInterrupted(run, runs)) {
      const results = wasTold ? texts('result').slice(-1) : texts('result');
      const story = [texts('tool_call').length, texts('tool_result').length, results];
      const calls = run.followUpOfRunId ? 0 : 1;
      if (!isDeepStrictEqual(story, [calls, calls, [ANSWER]])) {
        yield `${run.id} has as calls, replies and results ${show(story)}`;
      }
    }
  }
}

export async function* noCallIsChargedTwice({ stack, model }) {
  const [{ count }] = await stack.sql(
    `SELECT count(*)::int FROM events WHERE type = 'usage' AND data ->> 'reportedBy' = 'gateway'`,
  );
  if (count > model.calls.length) {
    yield `${count} calls were charged, but the model had ${model.calls.length}`;
  }
}

export async function* noAgentStartsTwice({ api, witness }) {
  for (const { id, spec, status, followUpOfRunId, reusedFromRunId } of await allRuns(api)) {
    const starts = witness.startsOf(id);
    // This also shows that the witness is heard.
    const least =
      spec.type === 'sandbox' && status === 'succeeded' && !(followUpOfRunId ?? reusedFromRunId) ? 1 : 0;
    if (starts > 1 || starts < least) yield `${id} started ${starts} times`;
  }
}

export async function* noSandboxServesTwoRuns({ witness }) {
  for (const [sandbox, runIds] of witness.runsBySandbox) {
    if (runIds.size > 1) yield `The sandbox ${sandbox} served ${[...runIds].join(' and ')}`;
  }
}

export async function* noDecisionIsLost({ api, user }) {
  for (const { runId, choice, comment } of user.decisions) {
    const run = await api.get(`/runs/${runId}`);
    for (const difference of differences({ outcome: choice, comment }, run)) {
      yield `${runId} has ${difference}`;
    }
  }
}

export async function* everyMessageIsReadOnce({ api, user, model }) {
  for (const { runId, text } of user.messages) {
    const stored = (await api.all(`/runs/${runId}/messages?limit=200`)).filter((each) => each.text === text);
    const logged = (await api.handle({ id: runId }).texts('user_message')).filter((each) => each === text);
    const actual = {
      statuses: stored.map(({ status }) => status),
      timesLogged: logged.length,
      // A request holds the whole conversation.
      timesTold: Math.max(0, ...model.calls.map(({ body }) => body.split(text).length - 1)),
    };
    // An interrupted agent may not have got to it. It is kept all the same, and never doubled.
    const expected = isInterrupted(await api.get(`/runs/${runId}`))
      ? {
          statuses: [stored[0]?.status ?? 'kept'],
          timesLogged: Math.min(logged.length, 1),
          timesTold: Math.min(actual.timesTold, 1),
        }
      : { statuses: ['read'], timesLogged: 1, timesTold: 1 };
    for (const difference of differences(expected, actual)) {
      yield `"${text}" to ${runId} has ${difference}`;
    }
  }
}

export async function* eachBranchIsPushedOnce({ api, user, remote }) {
  const isOfBatch = ({ rootRunId }) => user.batches.some(({ id }) => id === rootRunId);
  const pushers = (await allRuns(api)).filter((run) => run.branch && !isOfBatch(run));
  const branches = remote.branches();
  for (const branch of branches) {
    if (!pushers.some((run) => run.branch === branch)) yield `${branch} belongs to no run`;
  }
  for (const { id, branch, commit } of pushers) {
    const pushes = branches.includes(branch) ? remote.pushesTo(branch) : [];
    if (!isDeepStrictEqual(pushes, [commit])) yield `${id} left ${commit}, but ${branch} got ${show(pushes)}`;
  }
}

export async function* eachTaskMirrorsItsLatestRun({ api }) {
  const runs = await allRuns(api);
  for (const task of await api.all('/tasks?limit=200&includeNodes=true')) {
    const own = runs.filter(({ taskId }) => taskId === task.id);
    const [latest] = own.sort((one, other) => other.attempt - one.attempt);
    const mirror = { latestRunId: latest?.id ?? null, attempt: own.length };
    for (const field of ['status', 'containerId', 'branch', 'startedAt', 'finishedAt']) {
      mirror[field] = latest?.[field] ?? null;
    }
    for (const difference of differences(mirror, task)) yield `The task ${task.id} has ${difference}`;
  }
}

export async function* noSandboxIsLeft({ machines, restSeconds = 30 }) {
  for (const machine of machines) {
    // The pool may be in the middle of starting or removing one.
    await until('the pool to rest', async () => (await machine.sandboxes()).length === 0, restSeconds).catch(
      () => {},
    );
    for (const name of await machine.sandboxes()) yield `${name} is left on ${machine.name}`;
  }
}

const GUARANTEES = [
  everyRunEndsAsExpected,
  everyEventIsStoredOnceInOrder,
  noCallIsChargedTwice,
  interruptedRunsKeepLogAndWork,
  noAgentStartsTwice,
  noSandboxServesTwoRuns,
  noDecisionIsLost,
  everyMessageIsReadOnce,
  eachBranchIsPushedOnce,
  onlyApprovedAndVerifiedWorkLandsOnce,
  eachTaskMirrorsItsLatestRun,
  noSandboxIsLeft,
];

export async function violationsOf(round, guarantees = GUARANTEES) {
  const violations = [];
  for (const guarantee of guarantees) {
    for await (const violation of guarantee(round)) violations.push(`${guarantee.name}: ${violation}`);
  }
  return violations;
}

function differences(expected, actual) {
  return Object.entries(expected)
    .filter(([field, value]) => !isDeepStrictEqual(actual[field], value))
    .map(([field, value]) => `the ${field} ${show(actual[field])} in place of ${show(value)}`);
}
