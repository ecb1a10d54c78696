// What a gate has found out about a change's tests.
import { z } from 'zod';
import { Id } from '../common/shapes';

/** A list of paths or of tests' names is cut off here. */
export const MAX_LISTED = 100;

const Names = z.array(z.string());

/** What can be told without running the tests on other code. A plain `run` gate has these too. */
export const TestFacts = z.object({
  testsChanged: Names.describe('Tests, snapshots and fixtures that were added, changed or removed'),
  testsDisabled: Names.describe('Those that were removed, or skip more tests than before'),
  harnessChanged: Names.describe('Changed files that decide how tests are run'),
  ranNoTest: z.boolean().describe("Whether the command's report or log says that it ran no test"),
});
export type TestFacts = z.infer<typeof TestFacts>;

export const Requirement = z.enum(['noticed', 'oldTestsPass']);
export type Requirement = z.infer<typeof Requirement>;

/** Lines of the new file. Where lines were only removed, the line before them. */
export const Hunk = z.object({ path: z.string(), start: z.int(), end: z.int() });
export type Hunk = z.infer<typeof Hunk>;

/** The `output` of a `prove` gate. */
export const ProofOutput = TestFacts.extend({
  commands: z
    .array(z.object({ name: z.string(), command: z.string(), passed: z.boolean().nullable(), runId: Id }))
    .describe('What ran on the new code with the new tests. Null: it gave no verdict'),
  unverified: z.array(z.string()).optional().describe('Those of them that are red, as they were on the base'),
  onlyVerified: z.literal(true).optional().describe('There was no change to compare'),
  noticed: z.boolean().nullable().describe('Whether the new tests fail on the old code'),
  noticedBy: z.enum(['assertion', 'build', 'unknown']).nullable(),
  noticingTests: Names.describe('The tests that fail there, if a report names them'),
  oldTestsPass: z.boolean().nullable().describe('Whether the old tests pass on the new code'),
  failingOldTests: Names.describe('Those that do not, if a report names them'),
  redBefore: z.boolean().describe('Whether they failed on the old code too'),
  reasons: z.partialRecord(Requirement, z.string()).describe('Why a finding is null'),
  flaky: z.boolean().describe('Whether a result changed when it was repeated'),
  untested: z.array(Hunk).optional().describe('With `hunks`: the tests pass without each of these'),
  hunksTried: z.int().optional(),
  hunksTotal: z.int().optional(),
  rows: z
    .object({ new: Id.nullable(), oldCode: Id.nullable(), oldTests: Id.nullable() })
    .describe("The runs that gave the test command's results. Null for one that was not needed"),
});
export type ProofOutput = z.infer<typeof ProofOutput>;

/** The command that fails a proof. A failure says more than a missing verdict. */
export function failedAmong<Command extends { name: string; passed: boolean | null }>(
  commands: Command[],
  unverified: string[] = [],
): Command | undefined {
  const judged = commands.filter(({ name }) => !unverified.includes(name));
  return judged.find(({ passed }) => passed === false) ?? judged.find(({ passed }) => !passed);
}

/** The worst first. A `warning` needs a person's attention, and `unknown` is a finding that is null. */
export const LEVELS = ['warning', 'unknown', 'note', 'good'] as const;

export const Finding = z.object({
  key: ProofOutput.keyof().describe("The field of the gate's output that it puts into words"),
  level: z.enum(LEVELS),
  text: z.string().describe("A sentence without its full stop. It and `detail` are Runtree's own words"),
  detail: z.string().optional(),
  names: Names.describe('Paths, or names of tests. They come from the repository, so show them as text'),
});
export type Finding = z.infer<typeof Finding>;

/** The run whose log and failed tests say the most about a proof that failed or has warnings. */
export function tellingRunId(output: ProofOutput): string | undefined {
  const { oldTestsPass, redBefore, rows } = output;
  const failed = failedAmong(output.commands, output.unverified);
  return failed?.runId ?? (oldTestsPass === false || redBefore ? (rows.oldTests ?? undefined) : undefined);
}
