import type { Run } from '../run/run';
import type { TestRun } from './test-run';

/** How the last try of a row has ended. */
export interface Result extends TestRun, Pick<Run, 'status' | 'outcome' | 'failure' | 'exitCode'> {
  /** Of the run that really ran. */
  runId: string;
  passed: boolean | null;
  /** Whether the same command has both passed and failed on the same tree, or its runner had to repeat a test. */
  flaky: boolean;
}

/** Of the test command, by the code and the tests that it ran on. A row that has not ended is missing. */
export type Results = Partial<Record<'new' | 'oldCode' | 'oldTests' | 'old', Result>>;

/** Null if the command did not get to say, as after a failed setup or a timeout. */
export function hasPassed({ status, failure }: Pick<Run, 'status' | 'failure'>): boolean | null {
  return status === 'succeeded' ? true : failure?.code === 'command_failed' ? false : null;
}
