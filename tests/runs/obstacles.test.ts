import { withNextSteps } from '../../domain/run/next-steps';
import { judge } from '../../domain/run/verdict';
import { DEFAULT_LIMITS } from '../../domain/sandbox/limits';

const failureOf = (hindrance, { exitCode = 1, runnerExit = { reason: 'exited' } } = {}) =>
  judge({
    spec: { agent: 'command', limits: DEFAULT_LIMITS },
    exit: { exitCode, oomKilled: false },
    runnerExit,
    hindrance: { refusedHosts: [], misfits: [], lastLines: [], ...hindrance },
  });

const hostsToAllow = (failure) =>
  (withNextSteps(failure, { projectId: 'shop', spec: { type: 'end' } }).nextSteps ?? []).flatMap(
    ({ add }) => add ?? [],
  );

const MISFIT = '.nvmrc asks for Node.js 3, and 24.1.0 is used instead.';

test('a failure names the refused hosts and the versions that did not fit, and does not blame the script', () => {
  const failure = failureOf({ refusedHosts: ['github.com', '[fd00::7]:81'], misfits: [MISFIT] });

  expect(failure.message).toContain(
    `The command exited with code 1. It was refused connections to github.com, [fd00::7]:81. ${MISFIT}`,
  );
  expect(failure.message).not.toContain('correct the script');
  expect(hostsToAllow(failure)).toEqual(['github.com', '[fd00::7]:81']);
});

test('of many hosts, the first ten are named', () => {
  const refusedHosts = Array.from({ length: 50 }, (_, n) => `h${n}.example`);

  const failure = failureOf({ refusedHosts }, { runnerExit: { reason: 'setup_failed' } });

  expect(failure.message).toContain('h9.example and 40 more.');
  expect(hostsToAllow(failure)).toEqual(refusedHosts.slice(0, 10));
});

test('a timeout keeps its advice, and names the hosts too', () => {
  const { message } = failureOf({ refusedHosts: ['github.com'] }, { runnerExit: { reason: 'timeout' } });

  expect(message).toMatch(/Raise its timeout.* refused connections to github\.com\.$/);
});

test('a refused host does not fail a command that succeeded', () => {
  expect(failureOf({ refusedHosts: ['github.com'] }, { exitCode: 0 })).toBeNull();
});

test.each([
  ['sh: 1: xo: not found', 127, 'has no program xo'],
  ['/work/job/prompt: line 1: mocha: command not found', 127, 'has no program mocha'],
  ['sh: 1: xo: not found', 1, 'correct the script'],
  ['/work/job/setup: line 1: sudo: command not found', 127, 'has no root user'],
  ['npm error code EINTEGRITY', 1, 'did not match its checksum'],
  [
    'error Your lockfile needs to be updated, but yarn was run with `--frozen-lockfile`.',
    1,
    'lockfile does not',
  ],
  ['npm error code EBADENGINE', 1, 'needs another version of Node.js'],
  ['npm warn EBADENGINE Unsupported engine {', 1, 'correct the script'],
  ['npm ERR! code E404', 1, 'could not be had from its registry'],
])('after the line "%s" and the code %i, the advice says "%s"', (line, exitCode, advice) => {
  expect(failureOf({ lastLines: ['> test', line, ''] }, { exitCode }).message).toContain(advice);
});
