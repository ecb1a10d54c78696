import { docker } from '../support/stack';
import { onlyApprovedAndVerifiedWorkLandsOnce } from './batches';
import {
  eachBranchIsPushedOnce,
  eachTaskMirrorsItsLatestRun,
  everyEventIsStoredOnceInOrder,
  everyMessageIsReadOnce,
  everyRunEndsAsExpected,
  noAgentStartsTwice,
  noCallIsChargedTwice,
  noDecisionIsLost,
  noSandboxIsLeft,
  noSandboxServesTwoRuns,
  violationsOf,
} from './checker';
import { interruptedRunsKeepLogAndWork, Interruptions } from './interruptions';
import { playRound } from './round';

let round;
beforeAll(async () => (round = await playRound({ seed: 1, faults: 11 })), 400_000);
afterAll(() => round?.[Symbol.asyncDispose]());

test('every guarantee holds when each part has been killed once and frozen once', async () => {
  expect([...round.brokenJobs, ...(await violationsOf(round))]).toEqual([]);
  const { accepted, decisions, messages } = round.user;
  // One more where a message became a follow-up.
  expect([14, 15]).toContain(accepted.size);
  expect([decisions.length, messages.length, round.remote.branches().length]).toEqual([5, 3, 5]);
});

describe('the checker notices', () => {
  // Its sweep would mend some of this.
  beforeAll(() => process.kill(round.stack.pid('worker'), 'SIGSTOP'));

  /** Past the triggers with which the database would refuse it. */
  const tamper = (sql) => round.stack.sql(`SET session_replication_role = replica; ${sql}`);
  const runThat = (wanted) => [...round.user.accepted].find(([, ending]) => wanted(ending))[0];
  const plain = () =>
    runThat(({ status, files, pushed, agent }) => status === 'succeeded' && files && !pushed && !agent);
  const failing = () => runThat(({ status }) => status === 'failed');

  const expectViolation = async (guarantee, text) =>
    expect(await violationsOf(round, [guarantee])).toContainEqual(expect.stringContaining(text));

  test('a lost line', async () => {
    await tamper(`DELETE FROM events WHERE run_id = '${plain()}' AND text = '7'`);
    await expectViolation(everyEventIsStoredOnceInOrder, `${plain()} has "8" as line 7`);
  });

  test('a repeated event', async () => {
    await tamper(`INSERT INTO events (run_id, seq, at, type, text, data)
      SELECT run_id, last_seq + 1, at, type, text, data FROM events JOIN runs ON id = run_id
      WHERE run_id = '${failing()}' AND text = 'Running'`);
    await expectViolation(everyEventIsStoredOnceInOrder, `${failing()} has "status Running" twice`);
  });

  test('more charges than the model had calls', async () => {
    await tamper(`INSERT INTO events (run_id, seq, at, type, text, data)
      SELECT run_id, seq + 1000 * copy, at, type, text, data
      FROM events, generate_series(1, ${round.model.calls.length}) AS copy WHERE data ->> 'reportedBy' = 'gateway'`);
    await expectViolation(noCallIsChargedTwice, 'calls were charged');
  });

  test('a second start of an agent', async () => {
    await fetch(`${round.witness.url}/${plain()}/again`);
    await expectViolation(noAgentStartsTwice, `${plain()} started 2 times`);
  });

  test('a sandbox that serves a second run', async () => {
    const sandbox = (await round.api.get(`/runs/${plain()}`)).containerId.slice(0, 12);
    await fetch(`${round.witness.url}/another/start/${sandbox}`);
    await expectViolation(noSandboxServesTwoRuns, `${sandbox} served ${plain()} and another`);
  });

  test('a lost decision', async () => {
    const [{ runId }] = round.user.decisions;
    await tamper(`UPDATE runs SET outcome = 'timeout' WHERE id = '${runId}'`);
    await expectViolation(noDecisionIsLost, `${runId} has the outcome "timeout"`);
  });

  test('a lost message', async () => {
    const [{ text }] = round.user.messages;
    await tamper(`DELETE FROM messages WHERE text = '${text}'`);
    await expectViolation(everyMessageIsReadOnce, 'has the statuses [] in place of ["read"]');
  });

  test.each([
    ['that never reached the model', () => '', 0],
    ['that the model was told twice', (text) => text + text, 2],
  ])('a message %s', async (_, told, times) => {
    const { text } = round.user.messages.at(-1);
    const calls = round.model.calls.map(({ body }) => ({ body: body.replace(text, told(text)) }));
    expect(await violationsOf({ ...round, model: { calls } }, [everyMessageIsReadOnce])).toContainEqual(
      expect.stringMatching(`"${text}" .* has the timesTold ${times} in place of 1`),
    );
  });

  test('a second push, even of the same commit', async () => {
    const { repo, branches } = round.remote;
    const [branch] = branches();
    const clone = repo.clone();
    const commit = repo.git('rev-parse', branch);
    for (const pushed of ['main', commit]) clone.git('push', '--force', 'origin', `${pushed}:${branch}`);
    await expectViolation(eachBranchIsPushedOnce, `${branch} got ["${commit}",`);
  });

  test('an item that lands twice, in a tree that was never verified', async () => {
    const [{ id, repo }] = round.user.batches;
    const commit = repo.commit({ 'first.item': 'once\nonce\n' });
    for (const text of [
      'moved the base 2 times',
      `landed ${commit}, whose tree never passed`,
      'has commits for',
    ]) {
      await expectViolation(onlyApprovedAndVerifiedWorkLandsOnce, `${id} ${text}`);
    }
  });

  test('a stale mirror', async () => {
    await tamper(`UPDATE tasks SET status = 'running' WHERE latest_run_id = '${plain()}'`);
    await expectViolation(eachTaskMirrorsItsLatestRun, 'the status "running" in place of "succeeded"');
  });

  test.each(['run', 'warm'])('a %s volume that is left', async (kind) => {
    const { installId } = round.stack.record;
    const Name = `runtree-${installId}-${kind}`;
    await docker().createVolume({
      Name,
      Labels: { 'runtree.install': installId, [`runtree.${kind}`]: plain() },
    });
    expect(await violationsOf({ ...round, restSeconds: 0 }, [noSandboxIsLeft])).toContainEqual(
      expect.stringContaining(`${Name} is left`),
    );
  });

  test('a run that ends for the wrong reason', async () => {
    await tamper(
      `UPDATE runs SET failure = failure || '{"code": "internal_error"}' WHERE id = '${failing()}'`,
    );
    await expectViolation(everyRunEndsAsExpected, `${failing()} should have ended as`);
  });

  describe('after a restart of Docker', () => {
    let run;
    beforeAll(async () => (run = await round.api.get(`/runs/${failing()}`)));

    const endAs = (code, outcome = 'error') =>
      tamper(
        `UPDATE runs SET outcome = '${outcome}', failure = failure || '{"code": "${code}"}' WHERE id = '${run.id}'`,
      );

    function violationsAfter(restart, guarantee = everyRunEndsAsExpected) {
      const interruptions = new Interruptions();
      const at = Date.parse(run.startedAt) + 1;
      const printed = new Map([[run.containerId, 500]]);
      interruptions.restarts.push({ engine: run.engine, from: at, to: at, printed, exited: [], ...restart });
      return violationsOf({ ...round, interruptions }, [guarantee]);
    }
    const wrongEnding = () => expect.stringContaining(`${run.id} should have ended as`);

    test('an interruption, unless the restart hit that run', async () => {
      await endAs('interrupted');
      expect(await violationsAfter({})).not.toContainEqual(wrongEnding());
      for (const missed of [
        { engine: 'another' },
        { from: 0, to: 1 },
        { from: Date.now(), to: Date.now() },
        { exited: [run.containerId] },
      ]) {
        expect(await violationsAfter(missed)).toContainEqual(wrongEnding());
      }
    });

    test('a wrong verdict on a run that was hit', async () => {
      await endAs('no_result', 'failed');
      expect(await violationsAfter({})).toContainEqual(wrongEnding());
    });

    test('a log or work that was not kept', async () => {
      await endAs('interrupted');
      expect(await violationsAfter({}, interruptedRunsKeepLogAndWork)).toEqual([]);
      await tamper(`DELETE FROM events WHERE run_id = '${run.id}' AND text = '500';
        UPDATE runs SET changes = NULL WHERE id = '${run.id}'`);
      expect(await violationsAfter({}, interruptedRunsKeepLogAndWork)).toEqual([
        expect.stringContaining(`${run.id} has 499 lines, but Docker had 500`),
        expect.stringContaining(`${run.id} has lost its work`),
      ]);
    });
  });

  test('a run that never ends', async () => {
    await tamper(`UPDATE runs SET status = 'running', finished_at = NULL WHERE id = '${plain()}'`);
    await expectViolation(everyRunEndsAsExpected, `${plain()} is still running`);
  });
});
